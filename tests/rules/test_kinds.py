"""What each kind of plan releases, and how it ends."""

from asyncjobs import batch, chain, end, flow, step

from ..support.waiting import counts
from .played import Played, do


def test_a_chain_releases_one_step_at_a_time_with_the_result_before():
    plan = Played(chain(do("a"), do("b")))
    assert plan.ready == ["a"]
    plan.complete("a")
    assert (plan.ready, plan["b"].state.input) == (["b"], plan["a"].id)
    plan.complete("b")
    assert (plan.snapshot.status, plan.root.state.source) == ("completed", plan["b"].id)


def test_steps_after_a_failure_count_as_cancelled_and_are_never_written():
    plan = Played(chain(do("a"), batch([do("b"), do("c")])))
    plan.fail("a")
    assert (plan.snapshot.status, counts(plan.snapshot)) == (
        "failed",
        {"failed": 1, "cancelled": 2},
    )
    assert plan["b"].id not in plan.tree.changed


def test_a_batch_keeps_to_its_concurrency():
    plan = Played(batch([do(label) for label in "abcd"], concurrency=2))
    assert plan.ready == ["a", "b"]
    plan.complete("b")
    assert plan.ready == ["a", "c"]


def test_a_batch_that_fails_ends_only_when_its_running_jobs_have():
    plan = Played(batch([do("a"), do("running"), do("waiting")]))
    plan.claim("running")
    plan.fail("a")
    assert (plan.snapshot.status, plan.ready) == ("cancelling", [])
    plan.report("running", "interrupted")
    assert (plan.snapshot.status, plan.snapshot.error.message) == ("failed", "a")


def test_a_batch_that_allows_failures_goes_on_and_calls_catch():
    members = batch([do("a"), do("b")], allow_failures=True)
    plan = Played(members.then(do("then")).catch(do("catch")))
    plan.fail("a")
    plan.complete("b")
    assert plan.ready == ["catch"]
    plan.complete("catch")
    assert plan.snapshot.status == "completed"


def test_what_follows_a_job_waits_for_the_plan_that_it_returned():
    plan = Played(chain(do("a"), do("last")))
    plan.complete("a", returning=batch([do("x"), do("y")]))
    assert (plan.ready, plan.snapshot.total) == (["x", "y"], 4)
    plan.complete("x", "y")
    assert plan.ready == ["last"]


def test_a_flow_makes_a_new_visit_for_each_turn_of_a_loop():
    plan = Played(flow(step("poll", do("a"), on={"AGAIN": "poll", "*": end("DONE")})))
    first = plan["a"]
    plan.complete("a", exit_status="AGAIN")
    assert plan["a"] is not first
    plan.complete("a")
    assert (plan.snapshot.exit_status, plan.snapshot.completed) == ("DONE", 2)
