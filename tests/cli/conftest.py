import asyncio
import contextlib
import io
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from asyncjobs import Runtime
from asyncjobs._cli import main

from ..support.system import FOREGROUND, kill_all, press_ctrl_c
from ..support.waiting import until
from ..support.workers import ROOT

on_sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)


@pytest.fixture
def anyio_backend():
    """Commands run their own event loop, so the test's makes no difference."""
    return "asyncio"


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def text(self):
        """What a command that succeeded has printed."""
        assert (self.status, self.err) == (0, ""), self
        return self.out

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def error(self):
        """The one line that a command that failed has printed."""
        assert self.status != 0 and self.err.startswith("error: "), self
        [line] = self.err.splitlines()
        return line


@pytest.fixture
def invoke(monkeypatch):
    """Runs a command in this process, which spares the start of another."""
    monkeypatch.delenv("ASYNCJOBS_DB", raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def invoke(*args, typed=""):
        monkeypatch.setattr(sys, "argv", ["asyncjobs", *map(str, args)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed) if isinstance(typed, str) else typed)
        with (
            contextlib.redirect_stdout(io.StringIO()) as out,
            contextlib.redirect_stderr(io.StringIO()) as err,
            pytest.raises(SystemExit) as exit,
        ):
            main()
        return Result(exit.value.code or 0, out.getvalue(), err.getvalue())

    return invoke


@pytest.fixture
def cli(invoke, db):
    """`invoke` for async tests, on the test's store."""
    return lambda *args, **options: asyncio.to_thread(invoke, *args, "--db", db, **options)


async def run_to_end(db, *plans):
    """The ids of plans that have been run."""
    async with Runtime(db) as runtime:
        handles = await runtime.dispatch_many(plans)
        await asyncio.gather(*(handle.wait() for handle in handles))
    return [handle.id for handle in handles]


async def statuses(runtime):
    return {plan.id: plan.status async for plan in runtime.find()}


class Process(subprocess.Popen):
    """The command line as a real process, in a process group of its own."""

    def __init__(self, args, log, cwd, env, **streams):
        self._log = log
        with open(log, "w") as err, open(f"{log}.out", "w") as out:
            super().__init__(
                [sys.executable, "-m", "asyncjobs", *map(str, args)],
                cwd=cwd,
                env=env,
                **FOREGROUND,
                **{"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err} | streams,
            )

    def output(self):
        return Path(f"{self._log}.out").read_text()

    def events(self, name=None):
        """Its log so far. Every line must be JSON."""
        lines = self._log.read_text().split("\n")[:-1]
        return [each for each in map(json.loads, lines) if name in (None, each["event"])]

    async def logs(self, name, count=1):
        def has_logged():
            has_ended = self.poll() is not None
            found = self.events(name)
            assert len(found) >= count or not has_ended, self._log.read_text()
            return len(found) >= count and found

        return await until(has_logged)

    def press_ctrl_c(self):
        press_ctrl_c(self)

    async def result(self):
        await until(lambda: self.poll() is not None)
        return Result(self.returncode, self.output(), self._log.read_text())


@pytest.fixture
def start(tmp_path_factory):
    folder, started = tmp_path_factory.mktemp("logs"), []

    def start(*args, db=None, cwd=ROOT, **streams):
        env = {k: v for k, v in os.environ.items() if k not in ("ASYNCJOBS_DB", "NO_COLOR")}
        env |= {"TERM": "xterm"} | ({} if db is None else {"ASYNCJOBS_DB": db})
        started.append(Process(args, folder / str(len(started)), cwd, env, **streams))
        return started[-1]

    yield start
    for process in started:
        kill_all(process)
