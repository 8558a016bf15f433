"""Cancel, stop, restart and callbacks, which know no kind."""

import pytest

from asyncjobs import InvalidState, batch, chain, flow, step
from asyncjobs._rules import lines
from asyncjobs._rules.cancel import interrupted_plans

from .played import Played, do

AROUND = {
    "chain": chain,
    "batch": lambda plan: batch([plan]),
    "flow": lambda plan: flow(step("only", plan)),
}
each_kind = pytest.mark.parametrize("around", AROUND.values(), ids=AROUND)


@each_kind
def test_after_a_cancel_only_finally_runs_from_the_inside_out(around):
    inner = do("a").catch(do("catch")).finally_(do("inner"))
    plan = Played(around(inner).then(do("then")).finally_(do("outer")))
    plan.claim("a")
    assert plan.cancel()
    assert (plan.ready, interrupted_plans(plan["a"])) == ([], [plan.root.id])
    plan.report("a", "interrupted")
    for label in ("inner", "outer"):
        assert plan.ready == [label]
        plan.complete(label)
    assert plan.snapshot.status == "cancelled"


@each_kind
def test_a_gentle_cancel_interrupts_nothing_and_allows_no_retry(around):
    plan = Played(around(do("a")))
    plan.claim("a")
    plan.cancel(interrupt=False)
    assert interrupted_plans(plan["a"]) == []
    plan.report("a", "snoozed", after=0)
    assert plan.snapshot.status == "cancelled"


@each_kind
def test_a_restart_keeps_what_completed_unless_it_is_marked_rerun(around):
    plan = Played(around(chain(do("kept"), do("again").options(rerun=True), do("broken"))))
    plan.complete("kept", "again")
    plan.fail("broken")
    plan.restart()
    assert plan.ready == ["again"]
    plan.complete("again", "broken")
    assert (plan.snapshot.status, plan.snapshot.completed) == ("completed", 3)
    with pytest.raises(InvalidState, match="it is completed"):
        plan.restart()


def test_restarting_one_member_leaves_the_other_failures():
    plan = Played(batch([do("a"), do("b")], allow_failures=True))
    plan.fail("a")
    plan.fail("b")
    plan.restart(plan["b"])
    assert plan.ready == ["b"]
    plan.complete("b")
    assert (plan.snapshot.completed, plan.snapshot.failed) == (1, 1)


def test_a_stop_holds_the_next_step_but_no_finally():
    plan = Played(chain(do("a").finally_(do("tidy")), do("b")))
    plan.claim("a")
    plan.stop()
    plan.report("a", "completed", result="null")
    plan.complete("tidy")
    assert (plan.ready, plan["b"].line) == ([], lines.stopped_line(plan.root.id))


def test_a_callback_that_fails_fails_a_plan_that_was_completing():
    plan = Played(do("a").then(do("then")).catch(do("catch")))
    plan.complete("a")
    plan.fail("then")
    assert (plan.snapshot.status, plan.ready) == ("failed", [])
    plan.restart()
    assert plan.ready == ["then"]
