import asyncio

import pytest

from asyncjobs import PREVIOUS, InvalidPlan, JobFailed, batch, chain, flow, step

from ..support.waiting import counts, reaches
from .support import do, fan_out, member, note_outcome


async def test_empty_and_single_plans_keep_their_shape_at_any_depth(runtime, script):
    plan = batch([batch([]), batch(()), chain(), flow(), batch([chain(batch([do("a")]))])])
    assert await runtime.run(plan) == [[], (), None, None, [["a"]]]
    assert await runtime.run(chain().then(note_outcome("then"))) is None
    assert script.ran == ["a", "then:completed"]


async def test_previous_is_the_step_before_in_the_nearest_chain_that_has_one(runtime, script):
    script.plans["fan"] = do("returned", PREVIOUS)
    inner = chain(do("b", PREVIOUS), do("c", PREVIOUS))
    plan = chain(do("a"), batch([inner, do("d", PREVIOUS), fan_out("fan")]), do("e", PREVIOUS))
    assert await runtime.run(plan) == "e(['c(b(a))', 'd(a)', 'returned(a)'])"


async def test_previous_with_nothing_before_it_is_refused_at_dispatch(client):
    needy = do("a", PREVIOUS)
    after_failure = flow(step("s", do("s"), on={"FAILED": "a"}), step("a", needy))
    for plan in needy, chain(needy), batch([do("b"), needy]), do("b").catch(needy), after_failure:
        with pytest.raises(InvalidPlan, match="nothing comes before it"):
            await client.dispatch(plan)


async def test_returned_plans_that_nest_count_towards_the_depth_limit(runtime, script):
    script.plans["again"] = batch([fan_out("again")])
    with pytest.raises(JobFailed, match="at most 100 deep"):
        await runtime.run(fan_out("again"))
    assert len(script.ran) == 51


async def test_results_are_in_declaration_order_whatever_the_order_of_ending(runtime, script):
    slow = script.hold("slow")
    script.fail("restarted")
    plan = batch([do("slow"), do("restarted"), do("quick")], allow_failures=True)
    handle = await runtime.dispatch(plan)
    await reaches(handle, completed=1, failed=1)
    await (await member(handle, 1)).restart()
    await reaches(handle, completed=2, failed=0)
    slow.set()
    assert await handle == ["slow", "restarted", "quick"]


async def test_a_container_waits_out_its_delay_and_fails_if_it_expires_first(runtime, script):
    delayed = await runtime.dispatch(chain(do("a"), batch([do("b")]).options(delay=3600)))
    await reaches(delayed, completed=1)
    first, second = [await (await member(delayed, index)).snapshot() for index in (0, 1)]
    assert (second.run_at - first.finished_at).total_seconds() == 3600

    unserved = batch([do("c").options(delay=3600), do("d").options(delay=3600)])
    handle = await runtime.dispatch(unserved.options(expires=0.01).catch(note_outcome("catch")))
    final = await handle.wait()
    assert (final.status, final.error.type) == ("failed", "Expired")
    assert counts(final) == {"cancelled": 2}
    assert await runtime.run(chain(do("e")).options(delay=0.01, expires=3600)) == "e"
    assert script.ran == ["a", "catch:failed", "e"]


async def test_a_batch_of_several_chunks_is_stopped_cancelled_and_restarted(runtime, script):
    names = [str(number) for number in range(1200)]
    await runtime.pause("default")
    handle = await runtime.dispatch(batch([do(name) for name in names]))
    await handle.stop()
    await runtime.resume("default")
    assert counts(await handle.wait()) == {"pending": 1200}
    assert await handle.cancel()
    assert counts(await handle.wait()) == {"cancelled": 1200}
    await handle.restart()
    assert await handle == names
    assert sorted(script.ran) == sorted(names)


async def test_none_of_a_thousand_batches_of_instant_jobs_stays_open(runtime, script):
    handles = await runtime.dispatch_many([batch([do("a"), do("b")])] * 1000)
    assert await asyncio.gather(*handles) == [["a", "b"]] * 1000
