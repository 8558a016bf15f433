import pytest

from asyncjobs import (
    Failure,
    InvalidState,
    JobCancelled,
    JobFailed,
    JobStopped,
    batch,
    chain,
    current,
    job,
)

from ..support.waiting import listed, reaches
from . import jobs
from .jobs import boom, held, latches, ran, square


@job
async def summary():
    """As a callback: all that it can read of its own batch."""
    own = current().batch
    ran.append(len(await listed(own.as_completed())))
    try:
        async for result in own.results():
            ran.append(result)
    except JobFailed as error:
        ran.append(error.snapshot.error.message)


@job
async def reads_its_own_batch():
    await listed(current().batch.results())


@job
async def returns_a_batch():
    return batch([square(2), boom()])


async def test_members_come_in_order_and_as_completed_as_they_end(runtime):
    handle = await runtime.dispatch(batch([held(name) for name in "abc"]))
    a, b, c = await listed(handle.members())
    ended, results = handle.as_completed(), handle.results()
    latches["c"].set()
    assert await anext(ended) == c
    latches["a"].set()
    assert (await anext(ended), await anext(results)) == (a, "a")
    assert await listed(handle.members(status="completed")) == [a, c]
    assert await listed(handle.members(status=["pending", "running"])) == [b]
    latches["b"].set()
    assert (await listed(ended), await listed(results)) == ([b], ["b", "c"])
    assert await handle == ["a", "b", "c"] and await (await runtime.get(b.id)) == "b"


async def test_the_iterators_go_through_more_than_a_page(runtime):
    plans = [boom(str(n)) if n % 9 == 0 else square(n) for n in range(1100)]
    handle = await runtime.dispatch(batch(plans, allow_failures=True))
    results = await listed(handle.results())
    assert results == await handle
    assert [each.message if isinstance(each, Failure) else each for each in results] == [
        n * n if n % 9 else str(n) for n in range(1100)
    ]
    members, ended = await listed(handle.members()), await listed(handle.as_completed())
    assert len(set(members)) == len(ended) == 1100 and set(members) == set(ended)
    assert [each.id async for each in handle.failures()] == [each.id for each in members[::9]]


async def test_results_stop_with_the_plans_error_and_as_completed_gives_everyone(runtime):
    handle = await runtime.dispatch(chain(square(2), boom(), square(3)).finally_(square(4)))
    results = handle.results()
    assert await anext(results) == 4
    with pytest.raises(JobFailed, match="boom"):
        await anext(results)
    statuses = [(await each.snapshot()).status async for each in handle.as_completed()]
    assert statuses == ["completed", "failed", "cancelled"]


async def test_a_member_cancelled_by_itself_is_a_failure_but_not_one_cancelled_with_all(runtime):
    handle = await runtime.dispatch(batch([held("a"), square(2), held("b")], allow_failures=True))
    await (await anext(handle.members())).cancel()
    results = handle.results()
    assert ((await anext(results)).type, await anext(results)) == ("JobCancelled", 4)
    await handle.cancel()
    with pytest.raises(JobCancelled):
        await anext(results)


async def test_the_iterators_end_when_the_plan_is_stopped(runtime):
    handle = await runtime.dispatch(batch([square(2), square(3).options(delay=3600)]))
    await reaches(handle, completed=1)
    await handle.stop()
    assert len(await listed(handle.as_completed())) == 1
    with pytest.raises(JobStopped):
        await listed(handle.results())


async def test_a_callback_can_read_its_plans_results_but_a_member_cannot(runtime):
    await runtime.run(batch([square(2), square(3)]).then(summary()))
    assert ran == [2, 4, 9]
    ran.clear()
    with pytest.raises(JobFailed):
        await runtime.run(batch([square(2), boom("why")], concurrency=1).catch(summary()))
    assert ran == [2, 4, "why"]
    with pytest.raises(JobFailed, match="cannot wait for a plan that it is part of"):
        await runtime.run(batch([reads_its_own_batch()]))


async def test_failures_are_the_jobs_that_failed_at_any_depth(runtime):
    branches = [chain(batch([boom("deep")])), returns_a_batch(), square(1).then(boom("callback"))]
    handle = await runtime.dispatch(batch(branches, allow_failures=True))
    await handle.wait()

    async def messages(of):
        return sorted([each.error.message async for each in of.failures()])

    assert await messages(handle) == ["boom", "callback", "deep"]
    deep, returning, _ = await listed(handle.members())
    assert await messages(deep) == ["deep"]
    [returned] = await listed(returning.members())
    assert (await returned.snapshot()).kind == "batch" and await messages(returned) == ["boom"]
    with pytest.raises(InvalidState, match="a job has one result"):
        await listed(returning.results())


async def test_a_handle_follows_and_steers_work_in_another_process(db, client, workers):
    await workers.start(db, module=jobs.__name__, shutdown_timeout=0)
    sent = await client.dispatch(batch([square(2), boom(), held("never")], allow_failures=True))
    handle = await client.get(sent.id)
    *_, waiting = await listed(handle.members())
    await reaches(waiting, message="waiting", progress=0.5)
    await handle.add(square(3))
    assert await waiting.cancel()
    results = await listed(handle.results())
    assert [each or each.type for each in results] == [4, "ValueError", "JobCancelled", 9]
    assert await handle == results and len(await listed(handle.as_completed())) == 4
