"""Jobs whose behaviour a test scripts. Each notes its name in `ran` when it starts."""

import asyncio
from collections import defaultdict
from typing import Any

import pytest

from asyncjobs import GiveUp, Plan, current, job

from ..support.waiting import listed, until


class Script:
    def __init__(self):
        self.ran = []
        self.endings = defaultdict(list)
        """By name, the exit statuses of its next runs. "FAILED" makes it fail."""
        self.gates = {}
        self.plans = {}

    def fail(self, *names):
        for name in names:
            self.endings[name].append("FAILED")

    def hold(self, name):
        """Keep the job running until the event is set."""
        return self.gates.setdefault(name, asyncio.Event())

    async def started(self, name):
        await until(lambda: name in self.ran)


_script = Script()


@pytest.fixture
def script():
    global _script
    _script = Script()
    return _script


@pytest.fixture
def anyio_backend():
    """The rules do not depend on the loop, and the model test runs them on both."""
    return "asyncio"


async def _perform(name):
    _script.ran.append(name)
    if name in _script.gates:
        await _script.gates[name].wait()
    if endings := _script.endings[name]:
        if (ending := endings.pop(0)) == "FAILED":
            raise GiveUp(name)
        current().set_exit_status(ending)


@job
async def do(name: str, previous: Any = None) -> str:
    await _perform(name)
    return name if previous is None else f"{name}({previous})"


@job
async def fan_out(name: str) -> Plan[Any]:
    await _perform(name)
    return _script.plans[name]


@job
async def note_outcome(name: str) -> None:
    await _perform(f"{name}:{current().outcome.status}")


async def member(handle, *indexes):
    for index in indexes:
        handle = (await listed(handle.members()))[index]
    return handle


async def history(handle):
    return [f"{entry.name} {entry.status}" for entry in await handle.history()]
