import asyncio
import logging
import threading

import aiosqlite
import pytest

from asyncjobs import Runtime, StoreUnavailable, batch, chain
from asyncjobs._client import health
from asyncjobs._stores.sqlite import write_lock as locking
from asyncjobs._stores.sqlite.store import SqliteStore

from ..crashes.tools import echo, hold, note, release, sql, write_lock
from ..support.waiting import listed, until


async def test_a_whole_transaction_is_one_call_on_aiosqlites_thread(path, monkeypatch):
    """So it commits while the event loop is blocked, and although its caller is cancelled."""
    began, go_on, threads = threading.Event(), threading.Event(), set()

    async def operation(tx):
        began.set()
        go_on.wait()
        for queue in "abc":
            await tx.execute("INSERT INTO asyncjobs_pauses VALUES ($1)", queue)
            threads.add(threading.current_thread())

    store = SqliteStore(path, "full")
    try:
        await store.open(lambda hints: None, create=True)
        calls, real = [], aiosqlite.Connection._execute
        monkeypatch.setattr(
            aiosqlite.Connection, "_execute", lambda *a: calls.append(a) or real(*a)
        )
        writing = asyncio.ensure_future(store.write(operation))
        await until(began.is_set)
        writing.cancel()
        await asyncio.wait([writing])
        go_on.set()
        with write_lock(path):  # blocks the loop until that transaction has ended
            assert sql(path, "SELECT queue FROM asyncjobs_pauses") == ["a", "b", "c"]
        assert len(calls) == 1 and threading.current_thread() not in threads
        assert threads.pop().daemon  # or a runtime that is left open would keep its program alive
    finally:
        go_on.set()
        await store.close()


async def test_aiosqlites_debug_log_shows_no_arguments_results_or_keys(path, ledger, caplog):
    caplog.set_level(logging.DEBUG, "aiosqlite")
    async with Runtime(path) as runtime:
        plan = batch([note(ledger.path, "hunter2")]).options(tags=["hunter2"])
        assert await runtime.run(plan, key="hunter2") == ["hunter2"]
        await runtime.get(key="hunter2")
        assert len(await listed(runtime.find(tag="hunter2"))) == 1
        async with aiosqlite.connect(path) as own:
            await runtime.dispatch(note(ledger.path, "hunter2"), key="hunter2b", connection=own)
            await own.commit()
    logged = [record.getMessage() for record in caplog.records if record.name == "aiosqlite"]
    assert logged and not [line for line in logged if "hunter2" in line]


async def test_nothing_is_lost_or_run_twice_while_another_program_holds_the_write_lock(
    path, ledger, caplog, monkeypatch
):
    monkeypatch.setattr(locking, "PATIENCE", 0.05)
    async with Runtime(path) as runtime, Runtime(path), Runtime(path, work=False) as client:
        handle = await runtime.dispatch(chain(hold(ledger.path), note(ledger.path, "next")))
        await ledger.has("start")
        with write_lock(path):
            release(ledger)
            patient = asyncio.ensure_future(runtime.run(echo(1)))
            await until(lambda: not runtime.healthy)
            monkeypatch.setattr(health, "PATIENCE", 0.3)
            with pytest.raises(StoreUnavailable, match="another program has a transaction open"):
                await client.dispatch(note(ledger.path, "never stored"))
            assert not client.healthy and (await handle.snapshot()).status == "running"
        assert (await patient, await handle) == (1, "next")
        await until(lambda: runtime.healthy and client.healthy)
        await runtime.drain()
    assert [line.split()[0] for line in ledger.lines()] == ["start", "next"]
    assert "database is locked" in caplog.text
