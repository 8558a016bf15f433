"""A failure for good is logged once, also when no function raised it. For a crash, see blame."""

from asyncjobs import Runtime, chain
from asyncjobs.testing import Clock

from ..crashes.tools import echo
from ..support.waiting import ended, until
from .tools import change_row, logged


async def assert_logged_once(caplog, handle, cause):
    assert (await ended(handle)).error.type == cause
    [(level, text)] = await until(
        lambda: [event for event in logged(caplog, "job_failed") if handle.id in event[1]]
    )
    assert level == "ERROR" and cause in text


async def test_work_that_expires_is_logged(db, caplog):
    async with Runtime(db, queues=["other"], clock=(clock := Clock())) as runtime:
        handles = await runtime.dispatch_many(
            plan.options(expires=60) for plan in (echo(1), chain(echo(2)).options(delay=90))
        )
        await clock.advance(61)
        for handle in handles:
            await assert_logged_once(caplog, handle, "Expired")


async def test_arguments_that_no_longer_fit_are_logged(client, db, caplog):
    handle = await client.dispatch(echo(1))
    change_row(db, handle.id, """args = '{"value":"one"}'""")
    async with Runtime(db):
        await assert_logged_once(caplog, handle, "InvalidArguments")
