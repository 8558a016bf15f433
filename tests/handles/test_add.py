import pytest

from asyncjobs import PREVIOUS, InvalidPlan, InvalidState, JobFailed, batch, chain, current, job

from ..support.waiting import counts, listed, reaches
from .jobs import held, latches, note, ran, square


@job(retries=2, backoff=0)
async def adds_then_fails(times: int) -> str:
    await current().batch.add([note("added")])
    if current().attempt <= times:
        raise OSError
    return "adder"


@job(retries=1, backoff=0)
async def adds_page_by_page() -> None:
    context = current()
    for page in range(context.checkpoint or 0, 3):
        await context.batch.add(note(f"page {page}") for _ in range(1))
        if (context.attempt, page) == (1, 1):
            raise OSError
        await context.save_checkpoint(page + 1)


@job
async def adds_slowly() -> None:
    await held.fn("go")
    await current().batch.add(note("late"))


@job
async def crawl(depth: int) -> int:
    await current().batch.add([crawl(depth - 1)] * 2 if depth else [])
    return depth


async def test_members_can_come_from_an_async_generator(runtime):
    async def more():
        yield square(3)

    handle = await runtime.dispatch(batch([held("a")]))
    await handle.add(more())
    latches["a"].set()
    assert await handle == ["a", 9]


async def test_a_batch_grows_from_outside_until_its_outcome_is_set(runtime):
    whole = await runtime.dispatch(chain(square(2), batch([held("a")]).options(queue="q")))
    first, growing = await listed(whole.members())
    await growing.add([square(PREVIOUS)])
    await growing.add(batch(square(n) for n in range(2)))
    await reaches(whole, completed=4, total=5)
    assert {(await each.snapshot()).queue async for each in growing.members()} == {"q"}
    latches["a"].set()
    assert await whole == ["a", 16, [0, 1]]
    with pytest.raises(InvalidState, match="has its outcome"):
        await growing.add([square(1)])
    for handle in (whole, first):
        with pytest.raises(InvalidState, match="only a batch can grow"):
            await handle.add([square(1)])


async def test_a_bad_plan_adds_nothing_and_a_cancelled_batch_takes_nothing(client):
    handle = await client.dispatch(batch([square(1)]))
    with pytest.raises(InvalidPlan, match="PREVIOUS"):
        await handle.add([square(2), square(PREVIOUS)])
    await handle.cancel()
    with pytest.raises(InvalidState):
        await handle.add([square(2)])
    assert counts(await handle.wait()) == {"cancelled": 1}


async def test_a_retry_neither_repeats_nor_loses_what_a_member_added(runtime):
    assert await runtime.run(batch([adds_then_fails(2)])) == ["adder", "added"]
    with pytest.raises(JobFailed) as caught:
        await runtime.run(batch([adds_then_fails(3)]))
    assert caught.value.snapshot.total == 1 and ran == ["added"]
    assert await runtime.run(batch([adds_page_by_page()])) == [None, "page 0", "page 1", "page 2"]


async def test_the_batch_waits_for_a_member_that_adds_slowly(runtime):
    handle = await runtime.dispatch(batch([adds_slowly(), square(2)]).then(note("then")))
    await reaches(handle, completed=1, running=1)
    latches["go"].set()
    assert await handle == [None, 4, "late"] and ran == ["late", "then"]


async def test_added_members_add_more_within_the_batchs_concurrency(runtime):
    results = await runtime.run(batch([crawl(4)], concurrency=2))
    assert sorted(results) == [depth for depth in range(5) for _ in range(2 ** (4 - depth))]
