import asyncio
import logging
import random
from datetime import timedelta

import anyio
import httpx
import pytest

from asyncjobs import (
    PREVIOUS,
    GiveUp,
    Inject,
    InvalidPlan,
    JobCancelled,
    JobFailed,
    Limit,
    Runtime,
    batch,
    chain,
    current,
    race,
    sleep,
    workflow,
)

from ..support.waiting import counts, ended, listed, reaches, result, until
from .jobs import Decision, add, approval, broken, do, done, gates, go, hold, undoable


@workflow
async def fulfil(order: str) -> str:
    await undoable("reserve")
    price, risk = await batch((add(9), add(0)))
    if risk and not (await approval.wait(timeout=timedelta(days=3), default=Decision(False))).ok:
        raise GiveUp("refused")
    await undoable(f"charge {price}")
    return await do(f"ship {order}")


async def test_a_workflow_takes_its_steps_in_turn(runtime):
    handle = await runtime.dispatch(fulfil("tea"))
    waiting = await reaches(handle, step="approval")
    assert (waiting.kind, waiting.status, waiting.running) == ("workflow", "running", 0)
    assert waiting.args == {"order": "tea"} and waiting.progress < 1
    await handle.send(approval, Decision(True))
    assert await result(handle) == "ship tea"
    assert done == ["reserve", "charge 10", "ship tea"]
    assert counts(await handle.snapshot()) == {"completed": 6}
    steps = [entry.name.rpartition(".")[2] for entry in await handle.history()]
    assert steps == ["do", "batch", "approval", "do", "do"]


async def test_an_exception_fails_it_and_undoes(timed, clock, caplog):
    handle = await timed.dispatch(fulfil("tea"))
    await clock.advance(timedelta(days=3))
    with pytest.raises(JobFailed, match=r"(?s)GiveUp: refused.*raise GiveUp"):
        await result(handle)
    assert done == ["reserve", "unreserve"]
    assert [each.id for each in await listed(handle.failures())] == [handle.id]
    assert [type(r.exc_info[1]) for r in caplog.records if r.levelno == logging.ERROR] == [GiveUp]


@workflow
async def double(value: int) -> int:
    return await add(value, value)


async def helper(value):
    return await double(value) + await add(0)


@workflow
async def nested(value: int) -> list[int]:
    first = await helper(value)
    fastest = await race([double(first), chain(sleep(1000), add(0))])
    return await batch(double(fastest + n) for n in range(2))


async def test_it_nests_and_takes_helpers_races_and_lazy_batches(runtime):
    assert await runtime.run(chain(add(1), nested(PREVIOUS))) == [20, 22]


@workflow
async def careful() -> list[str]:
    seen = []
    for plan in (do("bad"), hold("slow"), go.wait(timeout=0)):
        try:
            await plan
        except JobFailed as failed:
            seen.append(failed.snapshot.error.type)
        except JobCancelled:
            seen.append("cancelled")
    return seen


async def test_failures_and_a_members_cancel_can_be_caught(runtime):
    broken.add("bad")
    handle = await runtime.dispatch(careful())
    await until(lambda: "slow began" in done)
    await (await listed(handle.members()))[1].cancel()
    assert await result(handle) == ["ValueError", "cancelled", "TimeoutError"]


servers = []


async def fetch():
    async with httpx.AsyncClient() as client:
        await client.get(f"http://127.0.0.1:{servers[-1].sockets[0].getsockname()[1]}")


async def in_a_group():
    async with asyncio.TaskGroup() as group:
        group.create_task(do.fn("started"))


MISTAKES = {
    "sleep": lambda: asyncio.sleep(1),
    "yield": lambda: asyncio.sleep(0),
    "gather": lambda: asyncio.gather(do("started"), do("started")),
    "thread": lambda: asyncio.to_thread(done.append, "started"),
    "timeout": lambda: asyncio.wait_for(do("started"), 1),
    "anyio": lambda: anyio.sleep(1),
    "client": fetch,
    "group": in_a_group,
}


@workflow
async def mistaken(how: str) -> None:
    await undoable("a")
    try:
        await MISTAKES[how]()
    except Exception:
        await do("swallowed")


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize("how", MISTAKES)
async def test_awaiting_anything_else_fails_it_with_the_line_and_the_remedy(how):
    servers.append(await asyncio.start_server(lambda *_: done.append("fetched"), "127.0.0.1", 0))
    async with servers[-1], Runtime(":memory:") as runtime:
        error = (await ended(await runtime.dispatch(mistaken(how)))).error
    assert "await MISTAKES[how]()" in error.traceback and "asyncjobs.sleep" in error.message
    assert done == ["a", "una"]


@workflow
async def invalid(how: str) -> int:
    await add(1)
    return "text" if how == "result" else await add(PREVIOUS)


async def test_an_unfit_result_or_plan_fails_it(runtime):
    with pytest.raises(JobFailed, match="the result"):
        await runtime.run(invalid("result"))
    with pytest.raises(JobFailed, match="pass the value itself"):
        await runtime.run(chain(add(1), invalid("plan")))


async def test_mistakes_in_the_definition_are_refused():
    with pytest.raises(TypeError, match="async def"):
        workflow(name="plain")(lambda: None)
    with pytest.raises(TypeError, match="on the jobs"):
        workflow(retries=3)
    with pytest.raises(InvalidPlan, match="on the jobs"):
        double(1).options(timeout=3)
    with pytest.raises(TypeError, match="Inject in its jobs"):

        @workflow
        async def injected(*, number=Inject(random.random)): ...

    with pytest.raises(TypeError, match="only a @workflow can await"):
        await double(1)


@workflow
async def one_at_a_time(name: str) -> None:
    await hold(name)
    await do(f"{name} ended")


async def test_waiting_holds_no_slot_but_keeps_a_limit(db):
    async with Runtime(db, concurrency=1) as runtime:
        waiting = await runtime.dispatch_many([fulfil("tea")] * 3)
        for handle in waiting:
            await reaches(handle, step="approval")
        done.clear()
        gates["a"].set(), gates["b"].set()
        await runtime.run(
            batch([one_at_a_time(n).options(limit=Limit(1, name="one")) for n in "ab"])
        )
    assert done == ["a began", "a", "a ended", "b began", "b", "b ended"]


@workflow(queue="orders", priority=3)
async def queued() -> None:
    await hold("a")
    current().progress(0.5, message="half")
    await do("b")


async def test_steps_inherit_its_queue_and_a_pause_or_a_stop_holds_it(runtime):
    handle = await runtime.dispatch(queued())
    await until(lambda: "a began" in done)
    assert (await (await listed(handle.members()))[0].snapshot()).queue == "orders"
    await handle.stop()
    gates["a"].set()
    assert (await ended(handle)).status == "stopped"
    await runtime.pause("orders")
    await handle.restart()
    await runtime.drain()
    assert "b" not in done
    await runtime.resume("orders")
    assert (await ended(handle)).message == "half"


async def test_a_key_finds_the_same_workflow(runtime):
    first = await runtime.dispatch(fulfil("tea"), key="order")
    await reaches(first, step="approval")
    assert await runtime.dispatch(fulfil("tea"), key="order") == first


@workflow
async def two_steps(name: str) -> None:
    await do(name)
    await do(name)


async def test_a_backlog_of_workflows_is_not_all_begun_at_once(tmp_path):
    async with Runtime(tmp_path / "jobs.db", concurrency=2) as runtime:
        await runtime.run(batch([two_steps(str(n)) for n in range(1500)]))
    assert done.index("0", done.index("0") + 1) < done.index("1499")
