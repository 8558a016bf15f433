import asyncio
from contextvars import ContextVar

import pytest

from asyncjobs import Inject, JobFailed, Runtime, Snooze, current, job

from .doors import doors

tenant = ContextVar("tenant", default=None)


def noting(name):
    async def middleware(context, call_next):
        assert context is current()
        doors.started.append(f"{name} in {context.attempt}")
        try:
            return await call_next()
        except BaseException as error:
            doors.started.append(f"{name} saw {type(error).__name__}")
            raise
        finally:
            doors.started.append(f"{name} out")

    return middleware


async def doubling(context, call_next):
    tenant.set("acme")
    return 2 * await call_next()


async def skipping(context, call_next):
    if context.attempt == 1:
        raise Snooze(0)
    if context.attempt == 2:
        raise PermissionError
    return "skipped"


@job(middleware=[noting("a"), noting("b")], retries=1, backoff=0)
async def flaky() -> int:
    if current().attempt == 1:
        raise ValueError
    return 7


@job(middleware=[doubling])
def in_thread(*, injected: str = Inject(tenant.get)) -> list[str]:
    return [tenant.get(), injected]


@job(middleware=[doubling])
async def on_loop(*, injected: str = Inject(tenant.get)) -> list[str]:
    return [tenant.get(), injected]


@job(middleware=[doubling], process=True)
def in_process() -> int:
    return 21


@job(middleware=[skipping], retries=1, backoff=0)
async def never_called() -> str:
    raise AssertionError


@job(middleware=[noting("m")], timeout=0.01)
async def hangs() -> None:
    await asyncio.Event().wait()


async def test_middleware_wraps_each_attempt_with_the_runtimes_outermost(db):
    async with Runtime(db, middleware=[noting("r")]) as runtime:
        assert await runtime.run(flaky()) == 7
    assert ", ".join(doors.started) == (
        "r in 1, a in 1, b in 1, b saw ValueError, b out, a saw ValueError, a out, "
        "r saw ValueError, r out, r in 2, a in 2, b in 2, b out, a out, r out"
    )


async def test_middleware_sets_context_and_changes_results_wherever_the_job_runs():
    async with Runtime(":memory:") as runtime:
        assert await runtime.run(in_thread()) == await runtime.run(on_loop()) == ["acme"] * 4
        assert await runtime.run(in_process()) == 42


async def test_middleware_may_snooze_fail_or_skip_the_job_and_sees_a_timeout():
    async with Runtime(":memory:") as runtime:
        assert await runtime.run(never_called()) == "skipped"
        with pytest.raises(JobFailed, match="TimeoutError"):
            await runtime.run(hangs())
    assert doors.started == ["m in 1", "m saw CancelledError", "m out"]
