import asyncio
import sys

import pytest

from ..conftest import skip_unless_in_ci
from ..support.postgres import HOW_TO_INSTALL, find_binaries
from .__main__ import fresh_store
from .campaign import run_round
from .checker import Checker
from .ledger import Line
from .plans import Facts
from .sabotage import SABOTAGE


@pytest.mark.skipif(sys.platform != "linux", reason="the faults use prlimit")
@pytest.mark.timeout(180)
@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_a_short_round_finds_no_problem(store):
    if store == "postgres" and find_binaries() is None:
        skip_unless_in_ci(HOW_TO_INSTALL)
    with fresh_store(store) as (db, server):
        done = asyncio.run(run_round(db, server, seed=1, seconds=5))
    assert done.problems == []
    assert done.counts["kill"] and done.counts["jobs"] and done.counts["completed"]


@pytest.mark.parametrize("sabotage", SABOTAGE, ids=lambda sabotage: sabotage.__name__)
def test_the_checker_finds_a_runtime_that_is_broken_on_purpose(sabotage, tmp_path):
    patience = 1 if SABOTAGE[sabotage] in ("unfinished", "order") else 60
    round = run_round(
        str(tmp_path / "jobs.db"),
        None,
        1,
        0.1,
        with_faults=False,
        sabotage=sabotage,
        patience=patience,
    )
    kinds = {problem.partition(":")[0] for problem in asyncio.run(round).problems}
    assert SABOTAGE[sabotage] in kinds


def test_the_checker_finds_lost_and_phantom_plans():
    lines = [Line("start", 1, 0.0, "refused", "1-0", "-")]
    problems = Checker(lines, {"lost": Facts("lost")}, {"lost": None}, set()).check()
    assert [problem.partition(":")[0] for problem in problems] == ["phantom", "lost"]
