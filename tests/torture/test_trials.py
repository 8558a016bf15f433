import os
from random import Random

import pytest

from asyncjobs import Runtime
from asyncjobs._operations import dispatch
from asyncjobs._rules.kinds.batch import BatchState
from asyncjobs._values import carried
from asyncjobs._worker import live_context

from . import ledger
from .trials import CARRIED, Trials


async def _nothing(*_):
    pass


_one_time = live_context.to_datetime(0)
SABOTAGE = {
    "debounce": (dispatch, "rewrite_arguments", _nothing),
    "member_keys": (BatchState, "add", lambda *_: None),
    "max_failures": (BatchState, "member_ended", lambda *_: None),
    "update": (carried, "restore", lambda *_: None),
    "schedule": (live_context, "to_datetime", lambda _: _one_time),
}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.mark.parametrize("name", SABOTAGE)
async def test_a_trial_fails_on_a_runtime_that_is_broken_on_purpose(name, monkeypatch):
    ledger.attach(os.devnull)
    async with Runtime(":memory:", carry=CARRIED) as runtime:
        trials = Trials(runtime, Random(1))
        await trials.run(getattr(trials, name), 30)
        assert trials.check([]) == []
        monkeypatch.setattr(*SABOTAGE[name])
        for _ in range(10):  # a pause of the machine's can keep calls from merging
            if not trials.problems:
                await trials.run(getattr(trials, name), 30)
    assert [problem.partition(":")[0] for problem in trials.check([])] == [name]
