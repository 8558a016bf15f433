import asyncio
import json
import logging
import subprocess
import sys
import traceback

import pytest
import structlog

from asyncjobs import (
    PREVIOUS,
    InvalidPlan,
    JobFailed,
    KeyConflict,
    Runtime,
    Snooze,
    batch,
    current,
    job,
)

from ..support.waiting import reaches

SECRET = "hunter2"


@job(retries=1, backoff=0)
async def eventful(password: str) -> str:
    attempt = current().attempt
    if attempt == 1:
        raise Snooze(0)
    if attempt == 2:
        raise OSError("try again")
    current().log.info("logged_in", tries=attempt)
    return password


@job
async def failing(password: str):
    raise ValueError("forged\nline \x1b[2J")


@job
async def endless(password: str):
    current().progress(0, message="begun")
    await asyncio.Event().wait()


@pytest.fixture
def structured():
    """The events that an application's own structlog set-up has rendered."""
    events = []

    def keep(logger, level, fields):
        events.append(json.loads(structlog.processors.JSONRenderer()(logger, level, fields)))
        raise structlog.DropEvent

    structlog.configure([structlog.processors.add_log_level, keep])
    yield events
    structlog.reset_defaults()


async def live_three_lives(db):
    async with Runtime(db) as runtime:
        handles = await runtime.dispatch_many([eventful(SECRET), failing(SECRET), endless(SECRET)])
        await reaches(handles[2], message="begun")
        await handles[2].cancel()
        for handle in handles:
            await handle.wait()
    return [handle.id for handle in handles]


async def test_a_jobs_life_goes_to_the_applications_structlog(structured, caplog, capfd):
    ids = await live_three_lives(":memory:")
    lives = [[(e["level"], e["event"]) for e in structured if e.get("id") == id] for id in ids]
    started = "debug", "job_started"
    assert lives == [
        [
            *(started, ("info", "job_snoozed")),
            *(started, ("warning", "job_retrying")),
            *(started, ("info", "logged_in"), ("info", "job_completed")),
        ],
        [started, ("error", "job_failed")],
        [started, ("info", "job_cancelled")],
    ]
    [failed] = [event for event in structured if event["event"] == "job_failed"]
    assert (failed["job"], failed["queue"], failed["attempt"]) == (failing.name, "default", 1)
    assert failed["error"] == "ValueError: forged\\nline \\x1b[2J"
    assert "in failing" in failed["exception"]
    assert SECRET not in str(structured)
    assert not caplog.records and capfd.readouterr() == ("", "")


async def test_without_structlog_it_goes_to_logging_and_no_logger_sees_a_value(db, caplog):
    caplog.set_level(logging.DEBUG)
    await live_three_lives(db)
    events = {r.getMessage().split()[0] for r in caplog.records if r.name.startswith("asyncjobs")}
    assert events >= {"job_started", "job_retrying", "job_completed", "job_failed", "logged_in"}
    assert SECRET not in caplog.text and "\x1b[2J" not in caplog.text


async def test_a_broken_log_processor_costs_no_job_its_outcome(structured):
    structlog.configure([lambda *_: 1 / 0])
    async with Runtime(":memory:") as runtime:
        with pytest.raises(JobFailed, match="forged"):
            await runtime.run(failing(SECRET))


async def test_no_error_quotes_an_argument():
    @job
    async def two(password: str, other: str): ...

    async with Runtime(":memory:") as runtime:
        call = failing(SECRET)
        for error, action in [
            (JobFailed, lambda: runtime.run(call, key="key")),
            (KeyConflict, lambda: runtime.dispatch(two(SECRET, ""), key="key")),
            (InvalidPlan, lambda: runtime.dispatch(two(SECRET, PREVIOUS))),
            (TypeError, lambda: runtime.dispatch([call])),
            (TypeError, lambda: runtime.dispatch(batch(call))),
            (TypeError, lambda: call),
        ]:
            with pytest.raises(error) as caught:
                await action()
            shown = "".join(traceback.format_exception(caught.value)) + repr(caught.value)
            assert SECRET not in shown


UNCONFIGURED = """
import logging, structlog
import asyncjobs

@asyncjobs.job
def broken():
    asyncjobs.current().log.info("unheard")
    asyncjobs.current().log.warning("heard")
    raise OSError("disk full")

asyncjobs.run(asyncjobs.batch([broken()], allow_failures=True))
assert not logging.root.handlers and not structlog.is_configured()
"""


def test_with_nothing_configured_only_trouble_shows_and_only_on_stderr():
    done = subprocess.run([sys.executable, "-c", UNCONFIGURED], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert done.stderr.startswith("heard ") and "job_failed" in done.stderr
    assert "OSError: disk full" in done.stderr and "job_started" not in done.stderr


async def test_a_record_has_its_fields_and_a_message_that_groups(caplog):
    @job
    async def chatty() -> None:
        current().log.warning("50%% of %s", "it", name="a\nb", args=[1], rows=3)

    async with Runtime(":memory:") as runtime:
        handle = await runtime.dispatch(chatty())
        await handle
    [record] = caplog.records
    assert (record.name, record.funcName, record.event) == ("asyncjobs.job", "chatty", "50% of it")
    assert (record.id, record.rows, record.name_, record.args_) == (handle.id, 3, "a\nb", [1])
    assert record.msg == "50%% of it job=%s id=%s attempt=%s name=%s args=%s rows=%s"
    assert record.getMessage().endswith(r"attempt=1 name='a\nb' args=[1] rows=3")


async def test_a_task_groups_failure_names_what_is_inside(caplog):
    async def fail(error):
        raise error

    @job
    async def gathers() -> None:
        async with asyncio.TaskGroup() as group:
            for error in KeyError("a"), KeyError("a"), ExceptionGroup("inner", [OSError("full")]):
                group.create_task(fail(error))

    async with Runtime(":memory:") as runtime:
        final = await (await runtime.dispatch(gathers())).wait()
    inside = "KeyError: 'a'; OSError: full (unhandled errors in a TaskGroup)"
    assert str(final.error) == caplog.records[-1].error == f"ExceptionGroup: {inside}"
