import asyncio
import sys
from types import SimpleNamespace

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
        done = asyncio.run(run_round(db, server, seed=1, seconds=5, plans=40, orders=8))
    assert done.problems == []
    assert done.counts["kill"] and done.counts["jobs"] and done.counts["completed"]
    assert done.counts["trials of controls"]
    assert done.counts["fail_over" if server else "application's commits"]


# Orders and turns show in the jobs of `sharing`. Few random jobs have a limit.
PLANS_TO_SHOW = {"ordered": 1, "turns": 1, "limit": 150}


@pytest.mark.parametrize("sabotage", SABOTAGE, ids=lambda sabotage: sabotage.__name__)
def test_the_checker_finds_a_runtime_that_is_broken_on_purpose(sabotage, tmp_path):
    patience = 1 if SABOTAGE[sabotage] in ("unfinished", "order") else 60
    round = run_round(
        str(tmp_path / "jobs.db"),
        None,
        1,
        0.1,
        plans=PLANS_TO_SHOW.get(SABOTAGE[sabotage], 40),
        with_faults=False,
        sabotage=sabotage,
        patience=patience,
    )
    kinds = {problem.partition(":")[0] for problem in asyncio.run(round).problems}
    assert SABOTAGE[sabotage] in kinds


def test_the_checker_finds_lost_and_phantom_plans():
    lines = [Line("start", 1, 0.0, "refused", "1-0", "-")]
    problems = Checker(lines, {"lost": Facts("lost")}, {"lost": None}, set(), {}).check()
    assert [problem.partition(":")[0] for problem in problems] == ["phantom", "lost"]


def problems_in(ledger, endings, results=None):
    """Each line of `ledger` is an event, and then its subject, id and detail, 0.1 s apart."""
    rows = ([*text.split(), "-", "-", "-"] for text in ledger.split(";"))
    lines = [Line(event, 1, at / 10, *rest[:3]) for at, (event, *rest) in enumerate(rows)]
    facts = {plan: Facts(plan) for plan in endings}
    problems = Checker(lines, facts, endings, set(), results or {}).check()
    return [problem.partition(":")[0] for problem in problems]


DONE = SimpleNamespace(
    status="completed", total=1, completed=1, failed=0, cancelled=0, pending=0, running=0
)
RUN = "start p 1-0; returned p 1-0 {}".format


def test_the_checker_finds_a_result_that_is_another_jobs():
    both, endings = f"{RUN('own')}; start q 2-0; returned q 2-0 other", {"p": DONE, "q": DONE}
    assert problems_in(f"{both}; received p - own", endings, {"1-0": "own"}) == []
    assert problems_in(both, endings, {"1-0": "other"}) == ["result"]
    assert problems_in(f"{both}; received p - other", endings) == ["result"]


@pytest.mark.parametrize(
    ("ledger", "ending", "problems"),
    [
        ("lag; dispatch p; acknowledged p; failover", None, []),
        ("dispatch p; acknowledged p; lag; failover", None, ["lost"]),
        ("lag; failover; dispatch p; acknowledged p", None, ["lost"]),
        (f"lag; dispatch p; acknowledged p; {RUN('a')}; kept - - a; failover", None, ["lost"]),
        (f"lag; {RUN('a')}; failover; {RUN('b')}", DONE, []),
        (f"lag; {RUN('a')}; kept - - a; failover; {RUN('b')}", DONE, ["rerun"]),
    ],
)
def test_a_failover_excuses_only_what_the_standby_lacked(ledger, ending, problems):
    assert problems_in(ledger, {"p": ending}) == problems
