import asyncio
import itertools
import os
import time

import asyncpg
import pytest

from asyncjobs import Runtime, StoreUnavailable, batch, chain
from asyncjobs._client import health
from asyncjobs._stores import presence
from asyncjobs._stores.base import Store
from asyncjobs._stores.postgres import liveness, writing
from asyncjobs._stores.postgres.tx import CLAIM_LOCK

from ..crashes.tools import JOBS, echo, hold, note, release, sql
from ..support.waiting import counts, listed, until


async def test_a_restart_and_dropped_connections_rerun_nothing(own_postgres, workers, ledger):
    db = own_postgres.new_schema()
    async with Runtime(db, work=False) as client:
        handle = await client.dispatch(chain(hold(ledger.path), note(ledger.path, "next")))
        worker = await workers.start(db, module=JOBS)
        await ledger.has("start")
        async with Runtime(db) as rival:
            await asyncio.to_thread(own_postgres.stop, "immediate")
            await until(lambda: not (rival.healthy or client.healthy))
            meanwhile = asyncio.ensure_future(client.run(echo(1)))
            await asyncio.to_thread(own_postgres.start)
            assert await meanwhile == 1
            await until(lambda: rival.healthy and client.healthy)

            ours = "FROM pg_stat_activity WHERE application_name = 'asyncjobs'"
            sql(db, f"SELECT pg_terminate_backend(pid) {ours}")
            await asyncio.sleep(1.5)  # longer than a free lock needs to be taken for a death
            await until(lambda: rival.healthy and client.healthy)
            release(ledger)
            await handle
    assert ledger.lines() == [f"start hold {worker.pid}", "next"]


async def test_work_goes_on_and_wake_ups_return_when_the_listener_is_killed(postgres, monkeypatch):
    monkeypatch.setattr(Store, "poll_interval", 3600)
    db = postgres.new_schema()
    name = db.rpartition("%3D")[2]
    listeners = (
        f"FROM pg_stat_activity WHERE application_name = '{name}' AND query ~ '^(LISTEN|NOTIFY)'"
    )
    named = f"{db}&application_name={name}"
    async with Runtime(named), Runtime(named, work=False) as client:
        assert await client.run(echo(1)) == 1
        assert sql(db, f"SELECT pg_terminate_backend(pid) {listeners}") == ["t", "t"]
        assert [await client.run(echo(n)) for n in range(3)] == [0, 1, 2]


@pytest.mark.parametrize("fate", ["answer lost", "lost"])
async def test_commits_that_are_cut_off_lose_nothing_and_double_nothing(proxy, ledger, fate):
    async with Runtime(proxy.url) as runtime:
        fates = itertools.cycle([fate, None])
        proxy.on_commit = lambda: next(fates)
        chains = [chain(note(ledger.path, f"a{n}"), note(ledger.path, f"b{n}")) for n in range(3)]
        handle = await runtime.dispatch(batch(chains).then(note(ledger.path, "then")))
        assert await handle == ["b0", "b1", "b2"]
        assert [counts(plan) for plan in await listed(runtime.find())] == [{"completed": 6}]
    assert sorted(ledger.lines()) == ["a0", "a1", "a2", "b0", "b1", "b2", "then"]


async def test_a_commit_that_arrives_after_it_was_given_up_does_not_count(proxy):
    async with Runtime(proxy.url, work=False) as client:
        fates = iter(["held"])
        proxy.on_commit = lambda: next(fates, None)
        await client.dispatch(echo(1))
        open_writes = (
            "SELECT pid FROM pg_locks"
            " WHERE relation = 'asyncjobs_nodes'::regclass AND mode = 'RowExclusiveLock'"
        )
        assert sql(proxy.direct_url, open_writes)
        proxy.held.get_nowait()()
        await until(lambda: not sql(proxy.direct_url, open_writes))
        assert len(await listed(client.find())) == 1


@pytest.mark.parametrize("fate", ["answer lost", "lost", "held"])
async def test_a_dispatch_of_one_statement_that_is_cut_off_is_stored_once(proxy, fate, monkeypatch):
    monkeypatch.setattr(writing, "_JUST_NOW", 3600)
    async with Runtime(proxy.url, work=False) as client:
        handles = [await client.dispatch(echo(1)) for _ in range(3)]
        fates = [fate]
        proxy.is_commit = lambda data: b"86753090" in data  # a transaction would send base64
        proxy.on_commit = lambda: fates.pop() if fates else None
        handles.append(await client.dispatch(echo(86753090)))
        assert not fates
        if fate == "held":
            proxy.held.get_nowait()()
        async with Runtime(proxy.direct_url):
            assert [await each for each in handles] == [1, 1, 1, 86753090]
        assert len(await listed(client.find())) == 4


async def test_a_silent_network_shows_in_health_and_callers_are_not_kept_for_ever(
    proxy, monkeypatch
):
    monkeypatch.setattr(health, "PATIENCE", 0)
    async with Runtime(f"{proxy.url}&connect_timeout=1", work=False) as client:
        proxy.flowing.clear()
        asked = client.dispatch(echo(1)), client.stats()
        for error in await asyncio.gather(*asked, return_exceptions=True):
            assert isinstance(error, StoreUnavailable) and "no answer in time" in str(error)
        assert not client.healthy
        proxy.flowing.set()
        await until(lambda: client.healthy)
        assert await listed(client.find()) == []


async def test_a_worker_that_froze_in_the_middle_of_a_statement_loses_its_locks(
    postgres, monkeypatch
):
    monkeypatch.setattr(liveness, "STALL_SECONDS", 0.3)
    db = postgres.new_database()
    async with Runtime(db, work=False) as client:
        handle = await client.dispatch(echo(1))
        sql(db, "INSERT INTO asyncjobs_workers VALUES (7, '{}', 0, 0)")
        frozen, bystander = [await asyncpg.connect(db) for _ in range(2)]
        await bystander.execute("BEGIN")
        await frozen.execute(
            f"BEGIN; SELECT pg_advisory_xact_lock_shared({CLAIM_LOCK});"
            " SELECT FROM asyncjobs_nodes FOR UPDATE"
        )
        await frozen.prepare("SELECT 1")  # and never runs it
        monkeypatch.setattr(presence, "LEASE", 0.5)
        async with Runtime(db):
            assert await handle == 1
        await until(frozen.is_closed)
        assert await bystander.fetchval("SELECT 1") == 1
        await bystander.close()


def prepare(runtime):
    """This module's worker processes believe that it is a day later."""
    true_time = time.time_ns
    time.time_ns = lambda: true_time() + 86_400 * 10**9
    time.time = lambda: time.time_ns() / 10**9


async def test_a_worker_with_a_wrong_clock_agrees_with_the_others(postgres, workers, ledger):
    db = postgres.new_schema()
    async with Runtime(db, queues=["here"]) as runtime:
        held = await runtime.dispatch(hold(ledger.path).options(queue="here"))
        later = await runtime.dispatch(echo(1).options(delay=3600))
        fresh = await runtime.dispatch(echo(2).options(expires=3600, delay=4 * presence.BEAT))
        await workers.start(db)
        assert await fresh == 2
        ran = await fresh.snapshot()
        assert 1 <= (ran.finished_at - ran.created_at).total_seconds() < 3600
        assert (await later.snapshot()).status == "pending"
        assert len((await runtime.stats()).workers) == 2
        release(ledger)
        assert await held == os.getpid() and len(ledger.lines("start")) == 1
