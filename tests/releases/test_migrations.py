"""Migrating in place what a release's killed worker left behind."""

import asyncio
import contextlib
import json
import sqlite3
from pathlib import Path

import asyncpg
import pytest

from asyncjobs import KeyConflict, Runtime, batch
from asyncjobs._stores import presence
from asyncjobs.testing import Clock

from ..crashes.tools import is_postgres, sql
from ..support.scripts import Script
from ..support.waiting import ended, listed, result, until
from . import midway, work
from .files import dump, restore
from .midway import HOUR, START

FIRST_RELEASE = Path(__file__).parent / "0.1.0"


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=["sqlite", "postgres"])
def stored(request, monkeypatch):
    monkeypatch.setitem(work.world, "is_mended", True)
    monkeypatch.setitem(work.world, "ran", [])
    # On a server that has only just started, a dead worker is known by its silence alone.
    monkeypatch.setattr(presence, "LEASE", 1)
    return restore(request, FIRST_RELEASE / "midway.sqlite", FIRST_RELEASE / "midway.sql")


def cut_to(shape, value):
    """Without the fields that later releases have added."""
    if isinstance(shape, dict) and isinstance(value, dict):
        return {name: cut_to(shape[name], value[name]) for name in shape}
    if isinstance(shape, list) and len(shape) == len(value):
        return list(map(cut_to, shape, value, strict=False))
    return value


async def assert_reads_as_the_release_read_it(db):
    everything = json.loads((FIRST_RELEASE / "midway.json").read_text())
    async with Runtime(db, work=False, clock=Clock(START)) as client:
        for expected in everything["postgres" if is_postgres(db) else "sqlite"]:
            found = await midway.describe(await client.get(expected["snapshot"]["id"]))
            assert cut_to(expected, found) == expected


async def assert_finishes_rightly(db):
    async with Runtime(db, keep=None, queues=["default"], clock=(clock := Clock(START))) as runtime:
        handles = {key: await runtime.get(key=key) for key in midway.plans()}

        async def results(*keys):
            return [await result(handles[key]) for key in keys]

        async def statuses(*keys):
            return [(await ended(handles[key])).status for key in keys]

        assert await results("running", "at a limit") == [1001, 2]
        assert await results("holding a limit", "plan at a limit") == [1003, [4]]
        assert await results("in a callback", "flow", "returned") == [16, 1019, 22]
        assert await results("grown", "lazy") == [[30, 1031, 32], [40, 1041, 42, 43]]
        assert await statuses("cancelling", "stopping") == ["cancelled", "stopped"]
        ran = work.world["ran"]
        assert ran.index("long 1") < ran.index("add 2 0") and ran.index("long 3") < ran.index(
            "add 4 0"
        )

        await clock.advance(HOUR - 1)
        assert (await handles["at a rate"].snapshot()).completed == 1
        for key in ("backing off", "snoozed", "expiring"):
            assert (await handles[key].snapshot()).status == "pending"
        await clock.advance(2)
        assert await results("at a rate", "backing off", "snoozed") == [[5, 6], 14, 2]
        assert (await ended(handles["expiring"])).error.type == "Expired"

        restarted = "restarted twice", "cancelled", "stopping", "stopped"
        for key in restarted:
            await handles[key].restart()
        await clock.advance(HOUR)
        assert await results(*restarted) == [16, 11, 1015, [15]]
        for name, expected in zip(midway.UNIQUE, ["adelaide", "bo"], strict=True):
            [unique] = await listed(runtime.find(tag=name))
            assert await result(await runtime.get(unique.id)) == expected
        assert runtime.healthy

    longs = [1, 3, 8, 14, 16, 18, 21, 31, 41, 2]
    sums = ["2 0", "4 0", "10 0", "10 1", "13 0", "1014 1", "15 0", "17 0", "1018 1", "22 0"]
    sums += ["32 0", "42 0", "43 0"]
    only_what_was_left = [f"long {each}" for each in longs] + [f"add {each}" for each in sums]
    assert sorted(work.world["ran"]) == sorted(only_what_was_left)


async def test_work_in_every_state_reads_the_same_and_finishes_rightly(stored):
    await assert_reads_as_the_release_read_it(stored)
    await assert_finishes_rightly(stored)


async def test_the_counts_start_from_what_was_stored(stored):
    async with Runtime(stored, work=False, clock=Clock(START)) as client:
        stats = await client.stats()
        for count, states in (
            ("ready", ["ready"]),
            ("delayed", ["scheduled", "retrying"]),
            ("blocked", ["blocked"]),
        ):
            counted = sum(getattr(queue, count) for queue in stats.queues.values())
            assert counted == len(await listed(client.find_jobs(states))) > 0, count
        assert stats.failed == len(await listed(client.find("failed"))) > 0
        assert all(gate.waiting for gate in stats.gates)


async def test_keys_and_unique_calls_still_match_their_plans(stored):
    # The store was written on a clock that stood still. A real one moves on before an `add`.
    grown = "SELECT id FROM asyncjobs_nodes WHERE key = 'grown'"
    later = "UPDATE asyncjobs_nodes SET created_at = created_at + 1"
    sql(stored, f"{later} WHERE parent = ({grown}) AND position > 0")
    async with Runtime(stored, work=False, clock=Clock(START)) as client:
        before = await listed(client.find())
        for key, plan in midway.plans().items():
            assert await client.dispatch(plan, key=key) == await client.get(key=key)
            with pytest.raises(KeyConflict):
                await client.dispatch(batch([work.add(0, 0), work.add(0, 0)]), key=key)
        running, waiting = [await client.dispatch(plan) for plan in midway.UNIQUE.values()]
        assert [each.tags for each in before if each.id == waiting.id] == [("unique, waiting",)]
        assert running.id not in {each.id for each in before}


def catalogue(db):
    if is_postgres(db):
        return dump(db, "--schema-only").splitlines()
    return sql(db, "SELECT name || ': ' || sql FROM sqlite_master ORDER BY name")


async def test_migrating_equals_installing_fresh(stored, request, tmp_path):
    fresh = str(tmp_path / "fresh.db")
    if is_postgres(stored):
        fresh = request.getfixturevalue("postgres").new_database()
    # Many may start at once.
    await asyncio.gather(*(open_and_close(db) for db in (stored, stored, stored, fresh)))
    assert catalogue(stored) == catalogue(fresh)
    meta = "SELECT name FROM asyncjobs_meta ORDER BY 1"
    version = "SELECT value FROM asyncjobs_meta WHERE name = 'version'"
    assert [sql(stored, each) for each in (meta, version)] == [
        sql(fresh, meta),
        sql(fresh, version),
    ]
    await assert_reads_as_the_release_read_it(stored)


async def open_and_close(db):
    async with Runtime(db, work=False):
        pass


COPIES, FIRST_COPY = 5000, 1_000_000
ADD_COPIES = f"""
INSERT INTO asyncjobs_nodes (id, token, position, status, stage, claim, kind, name, queue, priority,
    created_at, started_at, finished_at, key, state, spec, args)
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {COPIES})
SELECT {FIRST_COPY} + n, token, position, status, stage, claim, kind, name, queue, priority,
    created_at, started_at, finished_at, 'copy ' || n, state, spec, args
FROM numbers, asyncjobs_nodes WHERE key = 'failed'
"""
NEAR_THE_END = (
    f"CREATE TRIGGER stall BEFORE UPDATE ON asyncjobs_nodes FOR EACH ROW"
    f" WHEN (OLD.id = {FIRST_COPY + COPIES})"
)
STALL = {
    "sqlite": f"""{NEAR_THE_END} BEGIN
        SELECT sum(a.id + b.id + c.id) FROM asyncjobs_nodes a, asyncjobs_nodes b, asyncjobs_nodes c;
        END""",
    "postgres": f"""CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
        AS $$BEGIN PERFORM pg_sleep(60); RETURN NULL; END$$;
        {NEAR_THE_END} EXECUTE FUNCTION stall()""",
}
UNSTALL = {
    "sqlite": "DROP TRIGGER stall",
    "postgres": """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE datname = current_database() AND application_name = 'asyncjobs';
        DROP FUNCTION stall CASCADE""",
}


async def test_a_migration_that_is_killed_midway_goes_on_at_the_next_start(stored):
    store = "postgres" if is_postgres(stored) else "sqlite"
    [old_state] = sql(stored, "SELECT state FROM asyncjobs_nodes WHERE key = 'failed'")
    unconverted = f"""SELECT count(*) FROM asyncjobs_nodes
        WHERE id > {FIRST_COPY} AND state = '{old_state.replace("'", "''")}'"""
    sql(stored, ADD_COPIES)
    sql(stored, STALL[store])
    with Script("-m", "asyncjobs", "setup", "--db", stored):
        await until(lambda: 0 < int(sql(stored, unconverted)[0]) < COPIES)
    sql(stored, UNSTALL[store])

    await assert_reads_as_the_release_read_it(stored)
    async with Runtime(stored, work=False) as client:
        failed = await listed(client.find(status="failed", name=work.fragile))
        assert len(failed) == COPIES + 1
        assert len({(each.attempt, each.error, each.total, each.failed) for each in failed}) == 1
        for key in ("copy 1", f"copy {COPIES}"):
            assert (await client.dispatch(midway.plans()["failed"], key=key)).id in {
                f.id for f in failed
            }


@pytest.mark.parametrize("stored", ["sqlite"], indirect=True)  # the statements are alike on both
async def test_a_worker_of_the_first_release_that_is_still_running_does_no_harm(stored):
    await open_and_close(stored)
    transactions = json.loads((FIRST_RELEASE / "worker.json").read_text())
    assert len(transactions) > 5
    with contextlib.closing(sqlite3.connect(stored, isolation_level=None)) as connection:
        for statements in transactions:
            with contextlib.suppress(sqlite3.OperationalError), connection:
                for statement in ["BEGIN IMMEDIATE", *statements]:
                    connection.execute(statement).fetchall()
    await assert_reads_as_the_release_read_it(stored)
    await assert_finishes_rightly(stored)


@pytest.mark.parametrize("stored", ["postgres"], indirect=True)
async def test_nor_does_it_keep_its_jobs_although_its_heart_still_beats(stored):
    """It can never report on them, and others wait for their limits."""
    beat = "UPDATE asyncjobs_workers SET holds_lock = 0, beat = extract(epoch FROM now()) * 1e6"
    [old_worker] = sql(stored, "SELECT id FROM asyncjobs_workers")

    async def keep_beating():
        while True:
            await pool.execute(f"{beat} WHERE id = {old_worker}")
            await asyncio.sleep(0.1)

    async with asyncpg.create_pool(stored, min_size=1) as pool, asyncio.TaskGroup() as tasks:
        heart = tasks.create_task(keep_beating())
        await assert_finishes_rightly(stored)
        heart.cancel()
