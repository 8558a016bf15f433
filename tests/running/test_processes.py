import contextvars
import decimal
import gc
import io
import multiprocessing
import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import warnings
from dataclasses import dataclass

import psutil
import pytest

from asyncjobs import GiveUp, JobFailed, Plan, Runtime, Snooze, batch, current, job

from ..support.ledger import record
from ..support.scripts import Script, finished
from ..support.system import KILL, WINDOWS, is_gone
from ..support.waiting import reaches, until
from ..support.workers import kill
from .jobs import one_loop, one_store

if not WINDOWS:
    import resource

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
        os.kill(os.getpid(), KILL)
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
    helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    record(ledger, f"{os.getpid()} {helper.pid}")
    sum(range(10**15))  # one call, which never lets go of the GIL


async def all_die(line):
    await until(lambda: all(map(is_gone, line.split())))


@one_store
async def test_a_process_job_runs_in_a_reused_child_that_ends_with_the_runtime(db, capfd, tmp_path):
    async with Runtime(db) as runtime:
        point, pid = await runtime.run(doubled(Point(2)))
        assert point == Point(4) and pid != os.getpid()
        assert capfd.readouterr() == (f"to stdout{os.linesep}", f"to stderr{os.linesep}")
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
    killed = "with exit code 15" if WINDOWS else "by signal 9"
    assert await ending("killed") == (f"ChildProcessError: the job's process died {killed}", 1)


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
@pytest.mark.skipif(
    sys.platform not in ("linux", "win32"), reason="elsewhere the child needs the GIL to die"
)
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


class Missing(LookupError):
    def __init__(self, order):
        super().__init__(f"order {order} is missing")
        self.order = order


class Unreadable(OSError):
    def __init__(self, *, path):
        super().__init__(2, "gone", path)


class Busy(Exception):
    def __init__(self):
        self.lock = threading.Lock()

    def __str__(self):
        return f"locked: {self.lock.locked()}"


@dataclass(frozen=True)
class Frozen(Exception):
    code: int


class Hostile(Exception):
    def __bool__(self):
        raise RuntimeError

    def __reduce__(self):
        raise RuntimeError


def local_error():
    class Local(ConnectionError): ...

    return Local("from a function")


ERRORS = {
    "formats": lambda: Missing(7),
    "keywords": lambda: Unreadable(path="a.txt"),
    "unpicklable": Busy,
    "frozen": lambda: Frozen(3),
    "local": local_error,
    "hostile": lambda: Hostile("as it is"),
    "key": lambda: KeyError("k"),
    "unicode": lambda: UnicodeDecodeError("utf-8", b"\xff", 0, 1, "bad"),
    "group": lambda: ExceptionGroup("two", [Missing(1), Busy()]),
}
caught = []


async def keeping(context, call_next):
    try:
        return await call_next()
    except Exception as error:
        caught.append(error)


def throw(kind):
    try:
        {}["cause"]
    except KeyError as cause:
        raise ERRORS[kind]() from cause


@job(process=True, middleware=[keeping])
def throws(kind: str) -> None:
    throw(kind)


@one_store
async def test_an_exception_arrives_as_it_was_raised(runtime):
    def from_throw(error):
        last = traceback.format_tb(error.__traceback__)[-1]
        return str(error), last, traceback.format_exception(error.__cause__)

    for kind in ERRORS:
        await runtime.run(throws(kind))
        try:
            throw(kind)
        except Exception as error:
            here, there = error, caught.pop()
        assert from_throw(there) == from_throw(here)
        assert type(there).__name__ == type(here).__name__
        assert isinstance(there, ConnectionError if kind == "local" else type(here))
        if kind == "formats":
            assert (type(there), there.order, there.args) == (Missing, 7, here.args)
        if kind == "group":
            assert list(map(str, there.exceptions)) == ["order 1 is missing", "locked: False"]


tenant = contextvars.ContextVar("tenant", default="none")


@job(process=True)
def process_state() -> tuple[int, float, str]:
    os.umask(umask := os.umask(0))
    state = [
        *(os.getcwd(), os.getenv("TZ"), "PATH" in os.environ, umask, time.tzname, sys.path),
        *(signal.getsignal(signal.SIGABRT), signal.getsignal(signal.SIGTERM).__name__),
        *(psutil.Process().nice(), type(sys.stdout), sys.stderr.closed),
        *(socket.getdefaulttimeout(), sys.getrecursionlimit(), gc.isenabled(), tenant.get()),
        *(decimal.getcontext().prec, len(warnings.filters), tempfile.gettempdir()),
    ]
    if not WINDOWS:
        state += signal.alarm(0), signal.pthread_sigmask(signal.SIG_BLOCK, [])
        state += resource.getrlimit(resource.RLIMIT_NOFILE)
    return os.getpid(), random.random(), repr(state)


@job(process=True)
def meddles(folder: str) -> None:
    os.chdir(folder)
    tempfile.tempdir = folder
    os.environ["TZ"] = "UTC+5"
    del os.environ["PATH"]
    os.umask(0o777)
    sys.path.append("elsewhere")
    signal.signal(signal.SIGABRT, print)
    signal.signal(signal.SIGTERM, print)
    if WINDOWS:
        psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS)
    else:
        os.rmdir(folder)
        time.tzset()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        signal.alarm(600)
        files = resource.RLIMIT_NOFILE
        resource.setrlimit(files, (99, resource.getrlimit(files)[1]))
    sys.stdout = io.StringIO()
    socket.setdefaulttimeout(1)
    sys.setrecursionlimit(500)
    gc.disable()
    tenant.set("acme")
    decimal.getcontext().prec = 3
    warnings.simplefilter("error")
    random.seed(1)
    raise GiveUp


@job(process=True)
def closes_stderr() -> None:
    sys.stderr.close()


@one_store
async def test_no_job_inherits_anothers_process_state(runtime, tmp_path):
    pid, _, state = await runtime.run(process_state())
    with pytest.raises(JobFailed, match="GiveUp"):
        await runtime.run(meddles(tempfile.mkdtemp(dir=tmp_path)))
    same_pid, drawn, restored = await runtime.run(process_state())
    assert (same_pid, restored) == (pid, state) and drawn != random.Random(1).random()

    await runtime.run(closes_stderr())  # which cannot be undone
    new_pid, _, fresh = await runtime.run(process_state())
    assert fresh == state and new_pid != pid and is_gone(pid)


@job(process=True)
def pooled() -> None:
    with multiprocessing.get_context("spawn" if WINDOWS else "fork").Pool(2) as pool:
        pool.apply_async(time.sleep, [600])
        pool.apply(int, ["x"])


@one_store
async def test_a_pool_in_a_process_job_can_be_terminated(runtime):
    with pytest.raises(JobFailed, match="invalid literal"):
        await runtime.run(pooled())
