from datetime import timedelta

import pytest

from asyncjobs import PREVIOUS, InvalidPlan, InvalidState, batch, chain, flow, job, step

from ..support.waiting import counts, ended, listed, result, until
from .jobs import broken, do, done, gates, go, hold, take_back, undoable


def order():
    return chain(do("check"), undoable("reserve"), do("note"), undoable("charge"), do("ship"))


@job
async def returns_order():
    return order()


def order_flow():
    names = [plan.args[0] for plan in order().members]
    steps = zip(names, order().members, [*names[1:], None], strict=True)
    return flow(*(step(name, plan, next=following) for name, plan, following in steps))


def nested_order():
    check, reserve, note, charge, ship = order().members
    return chain(chain(check, batch([reserve])), note, chain(charge, ship))


SHAPES = [order, returns_order, order_flow, nested_order]
UNDONE = ["check", "reserve", "note", "charge", "uncharge", "unreserve"]


@pytest.mark.parametrize("shape", SHAPES)
async def test_undos_run_in_reverse_and_a_restart_does_it_all_again(runtime, shape):
    broken.add("ship")
    handle = await runtime.dispatch(shape().catch(do("catch")).finally_(do("finally")))
    assert (await ended(handle)).error.message == "ship is broken"
    assert done == [*UNDONE, "catch", "finally"]

    # A run that fails early does not forget what is still to be done again.
    done.clear()
    broken.add("reserve")
    await handle.restart()
    await ended(handle)
    broken.clear()
    await handle.restart()
    assert await result(handle) == "ship"
    assert done == ["catch", "finally", "reserve", "note", "charge", "ship", "finally"]
    if shape is not order_flow:  # whose earlier visits stay counted
        assert counts(await handle.snapshot()) == {"completed": 5 + (shape is returns_order)}


async def test_restarting_the_failed_member_also_resumes_at_what_was_undone(runtime):
    broken.add("ship")
    handle = await runtime.dispatch(order())
    await ended(handle)
    broken.clear()
    await (await listed(handle.members()))[-1].restart()
    await result(handle)
    assert done == [*UNDONE, "reserve", "note", "charge", "ship"]


async def test_a_cancel_undoes_and_does_not_reach_the_undos(runtime):
    handle = await runtime.dispatch(chain(do("a").undo(hold("undo")), hold("b")))
    await until(lambda: "b began" in done)
    await handle.cancel()
    await until(lambda: "undo began" in done)
    await handle.cancel()
    gates["undo"].set()
    assert (await ended(handle)).status == "cancelled"
    assert done[-1] == "undo"


async def test_latest_first_holds_across_parallel_members(runtime):
    def held(what):
        return hold(what).undo(take_back(PREVIOUS))

    broken.add("ship")
    both = batch([chain(held("a"), held("c")), chain(held("b"), held("d"))])
    handle = await runtime.dispatch(chain(both, do("ship")))
    for count, what in enumerate("abcd", 1):
        gates[what].set()
        await until(lambda count=count: _has_completed(handle, count))
    await ended(handle)
    assert done[-4:] == ["und", "unc", "unb", "una"]


async def _has_completed(handle, count):
    return (await handle.snapshot()).completed >= count


async def test_a_failed_undo_is_listed_spares_the_others_and_is_retried_first(runtime):
    broken.update(["ship", "uncharge"])
    handle = await runtime.dispatch(nested_order())
    await ended(handle)
    assert done[4:] == ["unreserve"]
    failed = {each.error.message for each in await listed(handle.failures())}
    assert failed == {"ship is broken", "uncharge is broken"}

    # Nothing is charged again while the refund is owed.
    broken.remove("ship")
    await handle.restart()
    assert (await ended(handle)).error.message == "uncharge is broken"
    assert [each.error.message for each in await listed(handle.failures())] == [
        "uncharge is broken"
    ]
    broken.clear()
    await handle.restart()
    await result(handle)
    assert done[5:] == ["uncharge", "reserve", "note", "charge", "ship"]


async def test_an_allowed_failure_undoes_only_its_own_member(runtime):
    broken.add("ship")
    members = [undoable("good"), chain(undoable("bad"), do("ship"))]
    handle = await runtime.dispatch(batch(members, allow_failures=True, concurrency=1))
    await result(handle)
    broken.clear()
    await handle.restart()
    assert await result(handle) == ["good", "ship"]
    assert done == ["good", "bad", "unbad", "bad", "ship"]


async def test_work_whose_callback_failed_is_undone_too(runtime):
    broken.add("tell")
    handle = await runtime.dispatch(chain(undoable("a"), undoable("b").then(do("tell"))))
    await ended(handle)
    assert done == ["a", "b", "unb", "una"]


async def test_what_a_then_did_is_done_again_once_it_was_undone(runtime):
    broken.add("ship")
    handle = await runtime.dispatch(chain(do("order").then(undoable("charge")), do("ship")))
    await ended(handle)
    broken.clear()
    await handle.restart()
    await result(handle)
    assert done == ["order", "charge", "uncharge", "charge", "ship"]


async def test_an_undo_that_fails_again_does_not_undo_a_batch_that_had_completed(runtime):
    broken.update(["ship", "unbad"])
    members = [undoable("good"), chain(undoable("bad"), do("ship"))]
    handle = await runtime.dispatch(batch(members, allow_failures=True, concurrency=1))
    await result(handle)
    await handle.restart()
    good, bad = await result(handle)
    assert (good, bad.message, done) == ("good", "unbad is broken", ["good", "bad"])


async def test_what_is_undone_while_a_restart_is_on_its_way_there_runs_again(runtime):
    broken.add("other")
    both = batch([undoable("charge"), do("other")], allow_failures=True)
    handle = await runtime.dispatch(chain(do("login").options(rerun=True), both))
    await result(handle)
    broken.add("login")
    [_, inner] = await listed(handle.members())
    await (await listed(inner.members()))[1].restart()
    await ended(handle)
    broken.clear()
    await handle.restart()
    await result(handle)
    assert [each for each in done if "charge" in each] == ["charge", "uncharge", "charge"]


async def test_an_undo_gets_the_result_although_its_plan_was_restarted_since(runtime):
    broken.add("tell")
    charge = chain(do("charge")).then(do("tell")).undo(take_back(PREVIOUS))
    members = [do("first").options(rerun=True), charge]
    handle = await runtime.dispatch(batch(members, allow_failures=True, concurrency=1))
    await result(handle)
    await runtime.pause("default")
    await handle.restart()
    await (await listed(handle.members()))[1].cancel()
    await handle.cancel()
    await runtime.resume("default")
    await ended(handle)
    assert done == ["first", "charge", "uncharge"]


async def test_a_failed_undo_stays_listed_and_resumes_where_it_failed(runtime):
    broken.update(["tell", "refund"])
    charge = do("charge").then(do("tell")).undo(chain(do("void"), do("refund")))
    handle = await runtime.dispatch(batch([chain(charge)]))
    await ended(handle)
    await handle.restart()
    await ended(handle)
    assert [each.args["what"] for each in await listed(handle.failures())] == ["refund"]
    assert done == ["charge", "void"]


async def test_restarting_deep_in_a_step_that_is_to_start_over_leaves_the_counts_right(runtime):
    broken.add("ship")
    first = go.wait().undo(do("tell"))
    lenient = batch([returns_order()], allow_failures=True)
    handle = await runtime.dispatch(chain(first, lenient, do("ship")))
    await handle.send(go), await ended(handle), await handle.restart()
    deep = (await listed(handle.members()))[1]
    for _ in range(3):
        deep = (await listed(deep.members()))[-1]
    broken.clear()
    await deep.restart(), await handle.send(go), await result(handle)
    assert counts(await handle.snapshot()) == {"completed": 7}


@pytest.mark.parametrize("shape", [order, order_flow])
async def test_a_members_restart_skips_no_undone_step_after_a_run_that_got_nowhere(runtime, shape):
    broken.update(["ship", "uncharge"])
    await ended(handle := await runtime.dispatch(shape()))
    await handle.restart(), await ended(handle)
    broken.clear()
    try:
        await (await listed(handle.members()))[-1].restart()
    except InvalidState:
        await handle.restart()
    await result(handle)
    assert done[-5:] == ["uncharge", "reserve", "note", "charge", "ship"]


async def test_nothing_is_undone_after_success_nor_by_a_plans_own_failure(runtime):
    broken.add("b")
    await runtime.run(chain(undoable("a")))
    await ended(await runtime.dispatch(chain(undoable("b"))))
    assert done == ["a"]


def test_a_plan_has_one_undo():
    with pytest.raises(InvalidPlan, match=r"undo\(chain"):
        undoable("a").undo(do("b"))


async def test_a_cancelled_plan_whose_undo_failed_is_not_pruned(timed, clock):
    broken.add("unowing")
    owing, clear = [await timed.dispatch(chain(undoable(n), go.wait())) for n in ("owing", "clear")]
    await clock.advance(1)
    await owing.cancel(), await clear.cancel()
    await clock.advance(timedelta(days=30))
    assert [plan.id for plan in await listed(timed.find())] == [owing.id]
