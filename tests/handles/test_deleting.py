import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta

import pytest

from asyncjobs import PREVIOUS, InvalidState, NotFound, Runtime, Snooze, batch, chain, current, job
from asyncjobs.testing import Clock

from ..support.waiting import listed, reaches, until
from .jobs import boom, held, note, ran, square
from .rows import comes_down_to, rows

DAY = timedelta(days=1)


@job
async def notices_its_end():
    try:
        await held.fn("never")
    finally:
        ran.append("interrupted")


@job
async def snoozes_for_a_week(n: int) -> int:
    if current().attempt == 1:
        raise Snooze(7 * DAY)
    return n


@dataclass
class Tripwire:
    def __post_init__(self):
        self.trip()

    def trip(self):
        """Called whenever one is rebuilt."""


@job
async def tripwire() -> Tripwire:
    return Tripwire()


async def test_finished_work_is_deleted_whole_with_its_history_and_tags(runtime):
    plan = chain(square(2), boom().options(retries=1, backoff=0)).options(tags="t")
    handle = await runtime.dispatch(plan)
    await handle.wait()
    member = await anext(handle.members())
    with pytest.raises(InvalidState, match="only a dispatched plan"):
        await member.delete()
    await handle.delete()
    for gone in (handle, member):
        for call in (gone.snapshot, gone.wait, gone.cancel, gone.delete, gone.history):
            with pytest.raises(NotFound):
                await call()
        for iterator in (gone.watch, gone.members, gone.as_completed, gone.results, gone.failures):
            with pytest.raises(NotFound):
                await listed(iterator())
    assert [await rows(runtime, table) for table in ("nodes", "history", "tags")] == [0, 0, 0]


async def test_force_interrupts_running_work_runs_no_callback_and_tells_waiters(runtime, client):
    handle = await runtime.dispatch(chain(notices_its_end(), note("next")).finally_(note("end")))
    member = await anext(handle.members())
    await reaches(member, message="waiting")
    waiters = [asyncio.ensure_future(each) for each in (handle, member, listed(handle.watch()))]
    with pytest.raises(InvalidState, match="is running: cancel it first"):
        await handle.delete()
    await (await client.get(handle.id)).delete(force=True)
    assert {*map(type, await asyncio.gather(*waiters, return_exceptions=True))} == {NotFound}
    await until(lambda: ran)
    await runtime.drain()
    assert ran == ["interrupted"] and await rows(runtime) == 0


async def test_a_large_tree_is_gone_at_once_and_none_of_it_runs(db, client):
    def large():
        return batch(batch([chain(note("no")) for _ in range(60)]) for _ in range(40))

    handle = await client.dispatch(large(), key="k")
    *_, branch = await listed(handle.members())
    await handle.delete(force=True)
    assert await listed(client.find()) == []
    with pytest.raises(NotFound):
        await client.get(branch.id)
    async with Runtime(db) as runtime:
        assert await runtime.run(square(2), key="k") == 4
        await comes_down_to(runtime, 1)
        await runtime.drain()
    assert ran == []


async def test_a_result_that_is_deleted_while_it_is_read_does_not_come_out_short(
    db, runtime, monkeypatch
):
    monkeypatch.setattr("asyncjobs._client.results.PAGE", 1)
    handle = await runtime.dispatch(batch([tripwire(), square(2)]))
    await handle.wait()

    async def delete():
        async with Runtime(db, work=False) as other:
            await (await other.get(handle.id)).delete()

    with ThreadPoolExecutor() as threads:
        monkeypatch.setattr(
            Tripwire, "trip", lambda _: threads.submit(asyncio.run, delete()).result()
        )
        with pytest.raises(NotFound, match="while its result was being read"):
            await handle


async def test_an_id_is_never_used_again(db):
    numbers, tokens = set(), set()
    for _ in range(3):
        async with Runtime(db, work=False) as client:
            for _ in range(2):
                handle = await client.dispatch(square(1))
                await handle.delete(force=True)
                number, token = handle.id.split("-")
                numbers.add(number)
                tokens.add(token)
    assert len(numbers) == len(tokens) == 6


async def test_only_whole_trees_that_completed_cleanly_or_were_cancelled_are_pruned(db):
    clock = Clock()
    async with Runtime(db, keep=DAY, clock=clock) as runtime:
        never = square(1).options(delay=100 * DAY)
        plans = {
            "completed": batch([square(1)]),
            "cancelled": never,
            "stopped": never,
            "failed": boom(),
            "allowed": chain(batch([batch([boom()], allow_failures=True)]), square(1)),
            "snoozing": chain(square(3), snoozes_for_a_week(PREVIOUS)),
        }
        handles = {key: await runtime.dispatch(plan, key=key) for key, plan in plans.items()}
        await handles["cancelled"].cancel()
        await handles["stopped"].stop()

        async def kept_after(days):
            await clock.advance(days * DAY)
            return {each.key async for each in runtime.find()}

        assert await kept_after(0.9) == plans.keys()
        assert await kept_after(0.2) == {"stopped", "failed", "allowed", "snoozing"}
        assert "snoozing" in await kept_after(6.5) and await handles["snoozing"] == 9
        assert await kept_after(1) == {"stopped", "failed", "allowed"}


async def test_a_running_runtime_prunes_by_itself_and_a_result_can_still_be_read(db):
    async with Runtime(db, keep=0) as runtime:
        assert await runtime.run(batch([square(2)])) == [4]
        await comes_down_to(runtime, 0)


async def test_large_arguments_go_with_their_plan(runtime):
    texts = ["short", "long " * 2000, "longer " * 2000]
    handles = await runtime.dispatch_many([*map(note, texts), batch(list(map(note, texts)))])
    assert await asyncio.gather(*handles) == [*texts, texts]
    assert [*(await handles[1].snapshot()).args.values()] == [texts[1]]
    assert await rows(runtime, "arguments") == 4
    for handle in handles:
        await handle.delete()
    assert await rows(runtime, "arguments") == 0
