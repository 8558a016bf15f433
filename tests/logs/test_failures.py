"""Every failure for good is one ordinary error record."""

import os
import traceback

import structlog

from asyncjobs import Runtime, current, job

from ..support.system import KILL
from ..support.waiting import until


def fail():
    raise OSError(f"attempt {current().attempt}")


@job(retries=1, backoff=0)
async def in_task() -> None:
    fail()


@job(retries=1, backoff=0)
def in_thread() -> None:
    fail()


@job(retries=1, backoff=0, process=True)
def in_process() -> None:
    fail()


@job
async def poison() -> None:
    os.kill(os.getpid(), KILL)


def errors_of(caplog):
    return [record for record in caplog.records if record.levelname == "ERROR"]


async def test_a_record_has_the_exception_with_the_jobs_frames(caplog):
    async with Runtime(":memory:") as runtime:
        for kind in in_task, in_thread, in_process:
            caplog.clear()
            final = await (await runtime.dispatch(kind())).wait()
            await until(lambda: errors_of(caplog))
            retrying, failed = caplog.records
            assert (retrying.event, str(retrying.exc_info[1])) == ("job_retrying", "attempt 1")
            assert (failed.event, failed.id, failed.attempt) == ("job_failed", final.id, 2)
            assert (failed.exc_info[0], failed.error) == (OSError, "OSError: attempt 2")
            frames = [frame.name for frame in traceback.extract_tb(failed.exc_info[2])]
            assert frames == [kind.fn.__name__, "fail"]


async def test_structlog_gets_the_exception():
    try:
        with structlog.testing.capture_logs() as events:
            async with Runtime(":memory:") as runtime:
                await (await runtime.dispatch(in_task())).wait()
    finally:
        structlog.reset_defaults()
    [failed] = [event for event in events if event["event"] == "job_failed"]
    assert isinstance(failed["exc_info"], OSError) and "in fail" in failed["exception"]


async def test_a_job_that_expired_is_logged(caplog):
    async with Runtime(":memory:") as runtime:
        await runtime.pause("default")
        handle = await runtime.dispatch(in_task().options(expires=0.01))
        await handle.wait()
        [record] = await until(lambda: errors_of(caplog))
    assert (record.event, record.id, record.job) == ("job_failed", handle.id, in_task.name)
    assert record.error.startswith("Expired")


async def test_arguments_that_no_longer_fit_are_logged(tmp_path, caplog):
    def deploy(kind):
        @job(name="redeployed")
        async def redeployed(n: kind) -> None: ...

        return redeployed

    async with Runtime(tmp_path / "jobs.db", work=False) as client:
        handle = await client.dispatch(deploy(str)("one"))
        deploy(int)
        async with Runtime(tmp_path / "jobs.db"):
            await handle.wait()
    [record] = errors_of(caplog)
    assert (record.event, record.exc_info[0].__name__) == ("job_failed", "InvalidArguments")


async def test_a_job_that_keeps_crashing_its_worker_is_logged(start, tmp_path):
    (tmp_path / "app.py").write_text(
        f"import asyncjobs, {__name__}\nruntime = asyncjobs.Runtime({str(tmp_path / 'jobs.db')!r})"
    )
    async with Runtime(tmp_path / "jobs.db", work=False) as client:
        handle = await client.dispatch(poison())
    supervisor = start("work", tmp_path / "app.py", "--processes", 2)
    [failed] = await supervisor.logs("job_failed")
    assert failed["id"] == handle.id and failed["error"].startswith("WorkerCrashed")
