"""Workflows and waits with failures, deleting, collected and ordered jobs, tenants and `carry`."""

import contextlib
import contextvars
import re
import sqlite3

import pytest

from asyncjobs import (
    PREVIOUS,
    GiveUp,
    JobFailed,
    Runtime,
    batch,
    chain,
    collect,
    current,
    job,
    race,
    workflow,
)
from asyncjobs._operations import erase
from asyncjobs._queries.selection import failed_job_names

from ..crashes.tools import sql
from ..support.waiting import ended, listed, reaches, result, until
from .jobs import broken, do, done, go, number, take_back, undoable

request_id = contextvars.ContextVar("request_id", default=None)


@workflow
async def refuses() -> None:
    await do("look")
    raise GiveUp("refused")


@workflow
async def passes_on() -> None:
    await do("broken")


async def test_failures_lists_a_workflow_that_raised_and_a_wait_that_timed_out(runtime):
    broken.add("broken")
    members = [refuses(), go.wait(0), passes_on(), go.wait(0, default=None).then(do("broken"))]
    await result(handle := await runtime.dispatch(batch(members, allow_failures=True)))
    found = sorted((each.kind, each.error.type) for each in await listed(handle.failures()))
    assert found == [*[("job", "ValueError")] * 2, ("wait", "TimeoutError"), ("workflow", "GiveUp")]
    assert {refuses.name, "go"} <= await runtime._session.client.read(failed_job_names)


@job
async def talks(count: int) -> None:
    for index in range(count):
        current().emit(index)


async def test_much_output_and_mail_is_deleted_a_chunk_at_a_time(db, client, monkeypatch):
    def left():
        tables = "asyncjobs_output", "asyncjobs_signals", "asyncjobs_nodes"
        return [int(sql(db, f"SELECT count(*) FROM {table}")[0]) for table in tables]

    async with Runtime(db):
        handle = await client.dispatch(chain(talks(35), go.wait()))
        for value in range(25):
            await handle.send(number, value)
        await handle.send(go, key="taken"), await result(handle)
    monkeypatch.setattr(erase, "_ROWS", 10)
    await client._session.client.store.write(lambda tx: erase.erase(tx, [handle._ref.id]))
    assert left() == [35, 16, 3]
    async with Runtime(db):
        await until(lambda: left() == [0, 0, 0])


async def test_deleting_plain_work_leaves_gates_mail_and_output_alone(tmp_path, monkeypatch):
    def connect(*args, real=sqlite3.connect, **options):
        connection = real(*args, **options)
        connection.set_trace_callback(statements.append)
        return connection

    statements = []
    async with Runtime(tmp_path / "jobs.db") as runtime:
        await (handle := await runtime.dispatch(chain(batch([chain(do("a"))]))))
    monkeypatch.setattr(sqlite3, "connect", connect)
    async with Runtime(tmp_path / "jobs.db", work=False) as client:
        await (await client.get(handle.id)).delete()
    [look] = [each for each in statements if re.search("_(permits|tickets|signals|output)", each)]
    assert look.startswith("SELECT") and "_signals" in look


@collect(size=3, within=60)
async def doubled(values: list[int]) -> list[int | Exception]:
    done.append(sorted(values))
    return [2 * value if value else GiveUp("zero") for value in values]


@workflow
async def doubles(value: int) -> int:
    try:
        value = await doubled(value)
    except JobFailed:
        value = 5
    return await doubled(value)


async def test_the_steps_of_several_workflows_are_collected(runtime):
    assert await result(await runtime.dispatch(batch(map(doubles, range(3))))) == [10, 4, 8]
    assert done == [[0, 1, 2], [2, 4, 5]]


@job(ordered="account")
async def post(account: int, what: str) -> str:
    return await do.fn(what)


@workflow
async def posts(catches: bool, then: str | None = None) -> None:
    await undoable("reserve")
    with contextlib.suppress(*[JobFailed] * catches):
        await post(1, "bad")
    if then:
        await post(1, then)


@pytest.mark.parametrize(
    "plan",
    [posts(True), posts(True, "instead"), race([post(1, "bad"), go.wait(1, default=None)])],
    ids=["caught", "replaced", "lost a race"],
)
async def test_a_failed_ordered_step_that_was_dealt_with_holds_nothing_back(timed, clock, plan):
    broken.add("bad")
    handle = await timed.dispatch(plan)
    await clock.advance(1)
    await result(handle)
    assert await result(await timed.dispatch(post(1, "next"))) == "next"


async def test_an_ordered_step_that_ended_its_workflow_keeps_its_place(timed, clock):
    broken.add("bad")
    await ended(handle := await timed.dispatch(posts(False)))
    following = await timed.dispatch(post(1, "next"))
    await clock.advance(1)
    broken.clear()
    await handle.restart()
    await result(handle), await result(following)
    assert done == ["reserve", "unreserve", "reserve", "bad", "next"]


@job
async def look(_: object = None) -> None:
    snapshot = await (await current().runtime.get(current().id)).snapshot()
    done.append((snapshot.tenant, request_id.get()))


@workflow
async def inner() -> None:
    await look().undo(look(PREVIOUS))
    await go.wait()
    await take_back(request_id.get())
    return look()


@workflow
async def outer() -> None:
    await race([inner()])
    raise GiveUp


async def test_a_tenant_and_carried_variables_reach_every_step_also_after_a_replay(db):
    async with Runtime(db, carry=[request_id]) as runtime:
        token = request_id.set("r1")
        handle = await runtime.dispatch(outer().options(tenant="acme"), key="a")
        request_id.reset(token)
        await reaches(handle, completed=1, running=0)
    async with Runtime(db, carry=[request_id]) as runtime:
        await (handle := await runtime.get(key="a")).send(go)
        assert (await ended(handle)).error.type == "GiveUp"
    assert done == [("acme", "r1"), "unr1", ("acme", "r1"), ("acme", "r1")]
