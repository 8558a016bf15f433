"""The real runtime against the reference model, on random trees with random interference."""

import asyncio
import importlib

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from asyncjobs._operations import timers, workspace
from asyncjobs._rules import tree

from .scenario import make_scenario
from .stage import play

# A failure tells its whole story, and each step of shrinking would wait out the stage's patience.
scenarios = given(st.randoms(use_true_random=True).map(make_scenario))
quickly = settings(phases=[Phase.generate], report_multiple_bugs=False)


def use_chunks_of(size, patch):
    for module in (tree, timers, workspace):
        patch(module, "CHUNK", size)


@pytest.mark.parametrize(
    ("any_db", "loop"),
    [("memory", "uvloop"), ("sqlite", "asyncio"), ("postgres", "asyncio")],
    indirect=["any_db"],
)
@settings(quickly, max_examples=8)
@scenarios
def test_every_store_and_loop_agrees_with_the_model(any_db, loop, scenario):
    importlib.import_module(loop).run(play(scenario, any_db))


@pytest.mark.parametrize("chunk", [1, 500])
@settings(quickly, max_examples=50)
@scenarios
def test_the_rules_agree_with_the_model_however_work_is_split(monkeypatch, chunk, scenario):
    use_chunks_of(chunk, monkeypatch.setattr)
    asyncio.run(play(scenario, ":memory:"))
