"""Time, retries and the blame for crashes."""

import pytest

from asyncjobs import chain
from asyncjobs._base.time import SECOND
from asyncjobs._rules import lines

from .played import Played, do


def crash(plan, *, ahead=False, was_newest=True):
    plan.claim("a", ahead=ahead)
    plan.report("a", "crashed", was_newest=was_newest)


def test_a_delay_counts_from_when_the_plan_is_reached():
    plan = Played(chain(do("a"), do("b").options(delay=5)))
    plan.advance(60 * SECOND)
    plan.complete("a")
    plan.advance(5 * SECOND - 1)
    assert plan.ready == []
    plan.advance(1)
    assert plan.ready == ["b"]


@pytest.mark.parametrize(("has_started", "status"), [(False, "failed"), (True, "running")])
def test_only_a_plan_that_has_not_started_expires(has_started, status):
    plan = Played(chain(do("a")).options(expires=5))
    if has_started:
        plan.claim("a")
    plan.advance(5 * SECOND)
    assert plan.snapshot.status == status


def test_only_a_failure_uses_up_a_retry():
    plan = Played(do("a"))
    for what in ("snoozed", "interrupted", "crashed", "unstarted"):
        plan.claim("a")
        plan.report("a", what, after=0)
        plan.advance(1)
    plan.fail("a", retry_after=SECOND)
    assert (plan.root.state.attempts, plan.root.state.failures, plan.ready) == (4, 1, [])
    plan.advance(SECOND)
    assert plan.ready == ["a"]


def test_crashes_make_a_job_suspect_and_the_fifth_fails_it():
    plan = Played(do("a"))
    for line in (lines.READY, lines.READY, lines.SUSPECT, lines.SUSPECT, lines.LAST_CHANCE):
        assert plan.root.line.startswith(line)
        crash(plan)
    assert (plan.snapshot.status, plan.snapshot.error.type) == ("failed", "WorkerCrashed")


def test_a_job_that_ran_beside_a_newer_one_fails_only_at_the_twenty_fifth():
    plan = Played(do("a"))
    for _ in range(25):
        crash(plan, was_newest=False)
    assert plan.snapshot.status == "failed"


def test_a_job_that_may_not_have_begun_is_suspect_but_has_no_error():
    plan = Played(do("a"))
    crash(plan, ahead=True)
    assert plan.root.line.startswith(lines.SUSPECT) and plan.snapshot.error is None


def test_a_checkpoint_clears_the_count_of_crashes():
    plan = Played(do("a"))
    for _ in range(6):
        plan.claim("a")
        plan.report("a", "running", checkpoint="1")
        plan.report("a", "crashed", was_newest=True)
    assert plan.root.line.startswith(lines.READY)


def test_a_claim_that_read_the_clock_early_does_not_start_a_step_before_it_was_reached():
    plan = Played(chain(do("a"), do("b")))
    plan.advance(SECOND)
    plan.complete("a")
    plan.advance(-1000)
    plan.claim("b")
    assert plan["b"].started_at == plan["a"].finished_at
