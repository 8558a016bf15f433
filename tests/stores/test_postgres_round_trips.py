"""On a real network, a transaction costs its round trips."""

import asyncio
import time

import asyncpg
import pytest

from asyncjobs import Limit, Runtime, StoreError, StoreUnavailable, chain
from asyncjobs._stores.postgres import tx as postgres_tx
from asyncjobs._stores.postgres import writing

from ..crashes.tools import echo, sql
from ..support.waiting import listed
from .distance import Distance
from .opening import opened


@pytest.fixture
async def far(postgres):
    with Distance(postgres.port) as distance:
        distance.direct_url = postgres.new_schema()
        async with opened(distance.url(distance.direct_url)) as distance.store:
            yield distance


async def cost(far, call):
    """When it is called again, with its statements prepared. The listener's are left out."""
    await call(), await call()
    far.questions.clear()
    await call()
    return len([each for each in far.questions if b"NOTIFY" not in each and b"LISTEN" not in each])


async def count_pauses(tx):
    return await tx.value("SELECT count(*) FROM asyncjobs_pauses")


async def add_pauses(tx):
    await tx.insert("asyncjobs_pauses", {"queue": [f"q{id}" for id in await tx.new_ids(2)]})


async def test_locks_reads_and_writes_take_one_round_trip_each(far):
    async def turn(tx):
        await tx.gather(("SELECT queue FROM asyncjobs_pauses",), ("SELECT $1::bigint", tx.now))
        await add_pauses(tx)
        await tx.update("asyncjobs_nodes", [1, 2], {"worker": [None, 7], "result": ["1", None]})
        await tx.execute("DELETE FROM asyncjobs_workers WHERE id = $1", 7)

    assert await cost(far, lambda: far.store.write(turn, roots=[2, 1])) == 3
    assert await cost(far, lambda: far.store.write(add_pauses)) == 2
    assert await cost(far, lambda: far.store.read(count_pauses)) == 1
    assert await far.store.read(count_pauses) == 12


async def test_a_read_travels_with_the_writes_or_the_begin_before_it(far):
    pauses = ("SELECT queue, 7, NULL, '\"é' FROM asyncjobs_pauses ORDER BY queue",)

    async def turn(tx):
        [before] = await tx.gather(pauses)
        await add_pauses(tx)
        after = await tx.rows(*pauses)
        assert len(after) == len(before) + 2 and tuple(after[0][1:]) == (7, None, '"é')

    assert await cost(far, lambda: far.store.write(turn, first=lambda: [pauses])) == 3


async def test_calls_in_a_row_take_one_round_trip_each_and_keep_their_order(far, monkeypatch):
    monkeypatch.setattr(writing, "_JUST_NOW", 3600)
    async with Runtime(far.url(far.direct_url), work=False) as client:
        async with Runtime(far.direct_url, work=False) as other:
            ids, began = [], time.time()
            for number in range(20):
                far.questions.clear()
                calls = [echo(number).options(tags=["all"])] * 2
                ids += [handle.id for handle in await client.dispatch_many(calls)]
                ids.append((await other.dispatch(calls[0])).id)
            assert not [each for each in far.questions if b"READ COMMITTED" in each]
        stored = (await listed(client.find(tag="all")))[::-1]
        assert [each.id for each in stored] == ids
        assert all(began < each.created_at.timestamp() < time.time() for each in stored)
        assert (await client.stats()).queues["default"].ready == 60


@pytest.mark.parametrize(("limit", "most"), [(None, 2), (Limit(1), 7)])
async def test_round_trips_for_a_step_of_a_chain(far, limit, most):
    plan = chain(*[echo(number).options(limit=limit) for number in range(60)])
    async with Runtime(far.url(far.direct_url)) as runtime:
        assert await cost(far, lambda: runtime.run(plan)) < 60 * (most + 1)


async def test_a_read_of_two_statements_sees_one_state_and_the_servers_time(far):
    async def twice(tx):
        before = await count_pauses(tx)
        sql(far.direct_url, "INSERT INTO asyncjobs_pauses VALUES (random())")
        return await count_pauses(tx) - before

    async def now(tx):
        return tx.now

    assert [await far.store.read(twice) for _ in range(2)] == [0, 0]
    far.delay = 0.02
    began = time.time()
    assert began + 0.02 <= await far.store.read(now) / 1e6 <= time.time() - 0.02


async def test_roots_are_locked_before_the_operation_begins(far):
    await far.store.write(count_pauses)
    rival = await asyncpg.connect(far.direct_url)
    required = await rival.fetch(
        "SELECT attname FROM pg_attribute WHERE attrelid = 'asyncjobs_nodes'::regclass"
        " AND attnotnull AND attnum > 0"
    )
    names, ones = ", ".join(name for (name,) in required), ", ".join(["'1'"] * len(required))
    await rival.execute(f"INSERT INTO asyncjobs_nodes ({names}) VALUES ({ones})")
    await rival.execute("BEGIN; SELECT FROM asyncjobs_nodes FOR UPDATE")
    writing = asyncio.ensure_future(far.store.write(count_pauses, roots=[1]))
    assert not (await asyncio.wait([writing], timeout=0.1))[0]
    await rival.execute("INSERT INTO asyncjobs_pauses VALUES ('a'); COMMIT")
    assert await writing == 1
    await rival.close()


async def test_a_held_write_that_fails_undoes_the_others_and_shows_no_value(far, postgres):
    async def operation(tx):
        await tx.insert("asyncjobs_pauses", {"queue": ["hunter2"]})
        await tx.insert("asyncjobs_pauses", {"queue": ["a\0b"]})

    with pytest.raises(StoreError) as caught:
        await far.store.write(operation)
    assert not isinstance(caught.value, StoreUnavailable)
    assert await far.store.write(count_pauses) == 0
    assert "hunter2" not in (postgres.folder / "log").read_text()


async def test_rows_that_would_make_too_long_a_message_go_in_several(far, monkeypatch):
    monkeypatch.setattr(postgres_tx, "_LARGEST_STATEMENT", 1_000_000)
    values = [f"{n}".ljust(400_000, "x") for n in range(7)]
    sizes, execute = [], asyncpg.Connection.execute

    def measuring(self, statement, *params, **options):
        sizes.append(len(f"{statement}{params}"))
        return execute(self, statement, *params, **options)

    async def operation(tx):
        await tx.insert("asyncjobs_arguments", {"node": range(7), "args": values})
        return await tx.rows("SELECT args FROM asyncjobs_arguments ORDER BY node")

    monkeypatch.setattr(asyncpg.Connection, "execute", measuring)
    assert [text for (text,) in await far.store.write(operation)] == values
    assert 400_000 < max(sizes) < 1_000_000
