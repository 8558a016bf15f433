import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass

import psutil
import pytest

from asyncjobs import GiveUp, JobFailed, Plan, Runtime, Snooze, batch, current, job

from ..support.ledger import record
from ..support.scripts import Script, finished
from ..support.waiting import reaches, until
from ..support.workers import kill
from .jobs import one_loop, one_store

pytestmark = one_loop


@dataclass
class Point:
    x: int


class Unpicklable(ConnectionError):
    def __init__(self, host, port):
        super().__init__(f"{host}:{port} refused")
        self.hook = lambda: None


@job(process=True)
def doubled(point: Point) -> tuple[Point, int]:
    print("to stdout")
    print("to stderr", file=sys.stderr)
    return Point(2 * point.x), os.getpid()


@job(process=True)
def fans_out() -> Plan[list[tuple[Point, int]]]:
    return batch([doubled(Point(1))])


@job(process=True)
def fans_out_lazily() -> Plan[list[tuple[Point, int]]]:
    return batch(doubled(Point(x)) for x in range(2))


@job(process=True, retries=1, backoff=0, retry_on=ConnectionError)
def fails(how: str) -> str:
    if how == "exit":
        os._exit(3)
    if how == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if how == "snooze" and current().attempt == 1:
        raise Snooze(0)
    raise {"odd": Unpicklable("host", 80), "keyboard": KeyboardInterrupt()}.get(how, GiveUp(how))


@job(process=True, retries=1, backoff=0)
def resumes(go_on: str) -> tuple[str, int, int]:
    context = current()
    if context.checkpoint is None:
        context.save_checkpoint_sync(41)
        raise ValueError
    context.progress(1, 4, "a quarter")
    while not os.path.exists(go_on):
        time.sleep(0.005)
    context.set_exit_status("RESUMED")
    return context.id, context.attempt, context.checkpoint


@job(process=True)
def crunches(ledger: str) -> None:
    helper = subprocess.Popen(["sleep", "600"])
    record(ledger, f"{os.getpid()} {helper.pid}")
    sum(range(10**15))  # one call, which never lets go of the GIL


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def all_die(line):
    await until(lambda: all(map(is_gone, line.split())))


@one_store
async def test_a_process_job_runs_in_a_reused_child_that_ends_with_the_runtime(db, capfd, tmp_path):
    async with Runtime(db) as runtime:
        point, pid = await runtime.run(doubled(Point(2)))
        assert point == Point(4) and pid != os.getpid()
        assert capfd.readouterr() == ("to stdout\n", "to stderr\n")
        assert await runtime.run(fans_out()) == [(Point(2), pid)]

        handle = await runtime.dispatch(resumes(str(tmp_path / "go")))
        await reaches(handle, progress=0.25, message="a quarter")
        (tmp_path / "go").touch()
        assert await handle == (handle.id, 2, 41)
        assert (await handle.snapshot()).exit_status == "RESUMED"
    assert is_gone(pid)


@one_store
async def test_a_failure_in_a_child_keeps_its_type_and_its_traceback(runtime):
    async def ending(how):
        final = await (await runtime.dispatch(fails(how))).wait()
        return str(final.error), final.attempt

    with pytest.raises(JobFailed, match=r'test_processes\.py", line \d+, in fails\n +raise'):
        await runtime.run(fails("gone"))
    assert await ending("snooze") == ("GiveUp: snooze", 2)
    assert await ending("odd") == ("Unpicklable: host:80 refused", 2)
    assert await ending("keyboard") == ("KeyboardInterrupt", 1)
    assert await ending("exit") == ("ChildProcessError: the job's process died with exit code 3", 1)
    assert await ending("killed") == ("ChildProcessError: the job's process died by signal 9", 1)


@one_store
async def test_cancel_timeout_and_shutdown_kill_the_child_and_what_it_started(db, client, ledger):
    async with Runtime(db, shutdown_timeout=0, cancel_timeout=3600) as runtime:
        handle = await runtime.dispatch(crunches(ledger.path))
        [line] = await ledger.has("")
        await handle.cancel()
        assert (await handle.wait()).status == "cancelled" and is_gone(line.split()[0])

        with pytest.raises(JobFailed, match="TimeoutError"):
            await runtime.run(crunches(ledger.path).options(timeout=0.2))

        before = len(ledger.lines())
        left = await client.dispatch(crunches(ledger.path))
        await ledger.has("", before + 1)
    assert (await left.snapshot()).status == "pending"
    await all_die(" ".join(ledger.lines()))


@one_store
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the child needs the GIL to die")
async def test_a_child_dies_with_its_worker(db, client, workers, ledger):
    worker = await workers.start(db)
    await client.dispatch(crunches(ledger.path))
    [line] = await ledger.has("")
    kill(worker)
    await all_die(line)


SCRIPT = """
import dataclasses, os, sys, time, asyncjobs

if __name__ != "__main__":
    open(sys.argv[0] + ".importing", "w").close()
    time.sleep(0.3)

@dataclasses.dataclass
class Square:
    area: int

@asyncjobs.job(process=True)
def square(n: int) -> Square:
    return Square(n * n)
"""

UNDER_A_HANDLER = """
if __name__ == "__main__":
    import signal
    signal.signal(signal.SIGINT, lambda *_: None)
    print(asyncjobs.run(square(3)))
"""


async def test_a_script_needs_a_main_guard_and_is_told_so(tmp_path):
    path = tmp_path / "squares.py"
    path.write_text(SCRIPT + "print(asyncjobs.run(square(3)))")
    script = await finished(path)
    assert (script.status, script.out) == (1, "")
    assert 'if __name__ == "__main__":' in script.err.splitlines()[-1]


async def test_a_child_that_is_starting_is_spared_the_terminals_ctrl_c(tmp_path):
    path = tmp_path / "squares.py"
    path.write_text(SCRIPT + UNDER_A_HANDLER)
    with Script(path) as script:
        await until((tmp_path / "squares.py.importing").exists)
        script.press_ctrl_c()
        assert (await script.end(), script.out, script.err) == (0, "Square(area=9)\n", "")


@one_store
async def test_a_lazy_batch_from_a_child_is_refused_with_the_remedy(runtime):
    with pytest.raises(JobFailed, match=r"give batch\(\) a list"):
        await runtime.run(fans_out_lazily())
