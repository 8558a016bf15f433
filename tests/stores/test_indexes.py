"""No statement reads through finished work, whatever the planner's statistics say."""

import contextlib
import json
import re
import sqlite3

import asyncpg
import pytest

from asyncjobs import PREVIOUS, Limit, Rate, Runtime, batch, chain, flow, job, step
from asyncjobs._admin import bulk
from asyncjobs._admin.outline import outline
from asyncjobs._queries.selection import FAILED, UNDER_WAY, Selection
from asyncjobs._stores.postgres.script import Script
from asyncjobs._stores.postgres.tx import BEGIN_WRITE
from asyncjobs._stores.sqlite.connection import Connection

from ..capacity.everything import share_capacity
from ..crashes.tools import echo, fail_once, hold, is_postgres, note, sql
from ..support.waiting import listed, until
from ..workflows.everything import wait_emit_and_undo

GROWING = (
    r"asyncjobs_(nodes|arguments|tags|history|permits|gates|tickets|schedules|signals|undos|output)"
)

# Indexes that hold only live or failed work, and so may be read from end to end.
SMALL = r"asyncjobs_(claims|timers|lines|failed|permits_free|permits_of|permits_left|posted)"
LEADING_COLUMNS = {
    "asyncjobs_nodes_pkey": "id",
    "asyncjobs_children": "parent",
    "asyncjobs_ended": "parent",
    "asyncjobs_roots": "status",
    "asyncjobs_keys": "key",
    "asyncjobs_twins": "unique_key",
    "asyncjobs_arguments_pkey": "node",
    "asyncjobs_tags_pkey": "tag",
    "asyncjobs_tags_of": "node",
    "asyncjobs_history_of": "node",
    "asyncjobs_permits_pkey": "id",
    "asyncjobs_waiting": "root",
    "asyncjobs_history_below": "parent",
    "asyncjobs_gates_pkey": "name",
    "asyncjobs_permits_at": "gate",
    "asyncjobs_tickets_pkey": "id",
    "asyncjobs_tickets_at": "gate",
    "asyncjobs_tickets_of": "node",
    "asyncjobs_signals_pkey": "id",
    "asyncjobs_mailboxes": "root",
    "asyncjobs_signal_keys": "root",
    "asyncjobs_undos_pkey": "id",
    "asyncjobs_undos_of": "node",
    "asyncjobs_undos_below": "scope",
    "asyncjobs_output_pkey": "root",
    "asyncjobs_schedules_pkey": "id",
    "asyncjobs_schedules_named": "name",
    "asyncjobs_schedules_due": "is_declared",
}


@job(unique=True, limit=Limit(1), rate=Rate(100, 1))
async def gated(value: int) -> int:
    return value


@job
async def broken() -> None:
    raise ValueError


async def use_every_feature(db, ledger):
    runtime = Runtime(db, shutdown_timeout=0)
    runtime.schedule(0.05, echo(0))
    async with runtime:
        await runtime.schedules.set("stored", 0.05, echo(0))
        await runtime.schedules.run_now("stored"), await runtime.schedules.get("stored")
        chains = [chain(echo(n), echo(PREVIOUS)) for n in range(6)]
        members = [*chains, *map(gated, range(5)), fail_once(ledger.path), broken()]
        members += [flow(step("only", echo(1))), batch(echo(n) for n in range(600))]
        plan = batch(members, allow_failures=True, concurrency=8).options(tags=["tag"])
        handle = await runtime.dispatch(plan.finally_(echo(1).options(delay=0.01)), key="key")
        await handle
        for pages in (handle.members(), handle.members("failed"), handle.as_completed()):
            await listed(pages)
        await listed(handle.results()), await listed(handle.failures()), await handle.history()
        await handle.restart(), await handle.wait(), await outline(handle)
        await runtime.run(note(ledger.path, "long " * 2000))
        await share_capacity(runtime)
        await wait_emit_and_undo(runtime)
        await runtime.run(gated(1)), await runtime.drain()
        await (await runtime.dispatch(chain(broken()).options(tags=["tag"]))).wait()

        live = await runtime.dispatch(batch([hold(ledger.path)] * 3, concurrency=2))
        await ledger.has("start", 2)
        await live.add([echo(1)]), await live.stop(), await live.snapshot()
        await runtime.pause("other"), await runtime.stats(), await runtime.resume("other")
        for wanted in ({}, {"status": "failed"}, {"name": "x", "queue": "y"}, {"tag": "tag"}):
            await listed(runtime.find(**wanted))
        for state in "ready", "blocked", "running", "failed":
            await listed(runtime.find_jobs(state, queue="default", search="1"))
        await listed(runtime.find_jobs(tag="tag", error="Value"))
        await bulk.failed_job_names(runtime)
        await bulk.newest_failures(runtime, Selection(FAILED, broken.name), 5)
        await bulk.restart(runtime, Selection(FAILED, tag="tag")), await bulk.stalled_jobs(runtime)
        await bulk.cancel(runtime, Selection(UNDER_WAY, hold.name, is_waiting=True))
        await live.cancel(), await live.wait(), await handle.delete()

        await runtime.dispatch(hold(ledger.path).options(queue="orphaned"))
        await ledger.has("start", 3)
        sql(db, "UPDATE asyncjobs_nodes SET worker = 7 WHERE queue = 'orphaned'")
        await until(lambda: len(ledger.lines("start")) > 3)


def sqlite_scans(db, statements):
    with contextlib.closing(sqlite3.connect(db)) as connection:
        for statement, params in statements.items():
            aliases = re.findall(GROWING + r" ([a-z])\b", statement)
            tables = "|".join([GROWING, *(alias for _, alias in aliases)])
            for *_, line in connection.execute(f"EXPLAIN QUERY PLAN {statement}", params):
                is_whole = re.match(
                    rf"SCAN ({tables})\b|SEARCH ({tables})\b.*(AUTO|ANY\(|\(\w+[<>])", line
                )
                if is_whole and not re.search(SMALL, line):
                    yield statement, line


async def postgres_scans(db, statements):
    def scans(node):
        index, condition = node.get("Index Name"), node.get("Index Cond", "")
        if node["Node Type"] == "Seq Scan" and re.match(GROWING, node["Relation Name"]):
            yield node["Relation Name"]
        elif node["Node Type"] == "Gather":  # in a large table, a scan by several processes wins
            yield "a parallel plan"
        elif index in LEADING_COLUMNS and not re.search(
            rf"\({LEADING_COLUMNS[index]} =", condition
        ):
            yield f"{index} {condition}"
        for child in node.get("Plans", ()):
            yield from scans(child)

    connection, found = await asyncpg.connect(db), []
    for cost in ("parallel_setup_cost", "parallel_tuple_cost", "min_parallel_index_scan_size"):
        await connection.execute(f"SET {cost} = 0")  # as it looks to the planner in a large table
    await connection.execute(BEGIN_WRITE)
    for statement, params in statements.items():
        nulls = f"({', '.join(['NULL'] * len(params))})" * bool(params)
        await connection.execute(f"PREPARE probe AS {statement}")
        plan = await connection.fetchval(f"EXPLAIN (FORMAT JSON) EXECUTE probe{nulls}")
        await connection.execute("DEALLOCATE probe")
        found += [(statement, scan) for scan in scans(json.loads(plan)[0]["Plan"])]
    await connection.close()
    return found


@pytest.mark.without_tables
async def test_every_statement_uses_its_index_with_and_without_statistics(db, ledger, monkeypatch):
    statements = {}

    def record(owner, method, spread):
        real = getattr(owner, method)

        def recording(self, statement, *params, **options):
            if re.search(GROWING, statement) and re.match("SELECT|WITH|UPDATE|DELETE", statement):
                statements[statement] = params if spread else params[0]
            return real(self, statement, *params, **options)

        patch.setattr(owner, method, recording)

    with monkeypatch.context() as patch:
        record(Connection, "first", spread=False)
        record(Script, "_word", spread=False)
        for method in ("fetch", "fetchval", "execute"):
            record(asyncpg.Connection, method, spread=True)
        await use_every_feature(db, ledger)
    assert len(statements) > 50

    async def scans():
        found = await postgres_scans(db, statements) if is_postgres(db) else None
        return list(sqlite_scans(db, statements)) if found is None else found

    found = {"no statistics": await scans()}
    analyze = "ANALYZE" + " asyncjobs_nodes, asyncjobs_tags" * is_postgres(db)
    tagged = [echo(n).options(tags=["tag"]) for n in range(1000)]
    async with Runtime(db, durability="process", shutdown_timeout=0) as runtime:
        await runtime.run(batch(echo(n) for n in range(1000)))
        await (await runtime.dispatch_many(tagged))[-1]
    for kept in ("true", "parent IS NULL", "id < 3", "false"):
        # The statistics are taken, and then the tables grow.
        sql(db, f"DELETE FROM asyncjobs_nodes WHERE NOT ({kept})")
        sql(db, "DELETE FROM asyncjobs_tags WHERE node NOT IN (SELECT id FROM asyncjobs_nodes)")
        sql(db, analyze)
        async with Runtime(db, work=False) as client:
            await client.dispatch_many(tagged)
        found[f"statistics of {kept}"] = await scans()
    assert not any(found.values())
