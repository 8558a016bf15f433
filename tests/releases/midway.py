"""Work in every state, as a killed worker leaves it.

With a release's code, `python -m tests.releases.midway FOLDER` writes there the two stores, what
that release read from them, and the statements with which its worker went on.
"""

import asyncio
import json
import logging
import multiprocessing
import os
import re
import shutil
import sqlite3
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import msgspec

from asyncjobs import (
    PREVIOUS,
    Limit,
    Plan,
    Rate,
    Runtime,
    Snooze,
    batch,
    chain,
    current,
    flow,
    job,
    step,
)
from asyncjobs.testing import Clock

from ..support.waiting import ended, listed, until
from .files import save_both
from .work import add, fragile, world

START = datetime(2030, 1, 1, tzinfo=UTC)
HOUR = 3600


@job(name="release.long")
async def long(value: int) -> int:
    """It is running when the worker is killed, whatever is done to it."""
    if world["is_mended"]:
        world["ran"].append(f"long {value}")
        return (current().checkpoint or 0) + value
    current().progress(0.5, message="half")
    await current().save_checkpoint(1000)
    world["ran"].append("long")
    return await asyncio.Future()


@job(name="release.rated", rate=Rate(1, HOUR))
async def rated(value: int) -> int:
    return value


@job(name="release.sync", unique="account")
async def sync(account: str) -> str:
    await long.fn(len(account))
    return account


@job(name="release.doze")
async def doze() -> int:
    if current().attempt == 1:
        raise Snooze(HOUR)
    return current().attempt


@job(name="release.spread")
async def spread() -> Plan[list[int]]:
    world["ran"].append("spread")
    return batch([add(20, 0), long(21)])


@job(name="release.grow")
async def grow() -> int:
    world["ran"].append("grow")
    await current().batch.add([long(31), add(32, 0)])
    return 30


def plans():
    """By key. A function, since a lazy batch can be read only once."""
    door, room = Limit(1, name="door"), Limit(1, name="room")
    return {
        "running": long(1).options(limit=door, tags=["long"]),
        "at a limit": add(2, 0).options(limit=door),
        "holding a limit": chain(add(3, 0), long(PREVIOUS)).options(limit=room),
        "plan at a limit": batch([add(4, 0)]).options(limit=room),
        "at a rate": batch([rated(5), rated(6)]),
        "backing off": fragile(7).options(backoff=HOUR),
        "snoozed": doze(),
        "expiring": add(8, 0).options(queue="unserved", expires=HOUR),
        "failed": fragile(0),
        "restarted twice": chain(add(9, 0), fragile(PREVIOUS)),
        "cancelled": chain(add(10, 0).options(delay=HOUR), add(PREVIOUS, 1)),
        "cancelling": chain(long(11), add(12, 0)).finally_(add(13, 0)),
        "stopping": chain(long(14), add(PREVIOUS, 1)),
        "stopped": batch([add(15, 0).options(delay=HOUR)]),
        "in a callback": add(16, 0).then(long(PREVIOUS)).finally_(add(17, 0)),
        "flow": flow(
            step("first", add(18, 0), next="second"),
            step("second", long(PREVIOUS), next="third"),
            step("third", add(PREVIOUS, 1)),
        ),
        "returned": chain(spread(), add(22, 0)),
        "grown": batch([grow()], concurrency=1),
        "lazy": batch((long(n) if n == 41 else add(n, 0) for n in range(40, 44)), concurrency=1),
    }


RUNNING = 10
"""How many jobs the killed worker had."""
UNIQUE = {"unique, running": sync("adelaide"), "unique, waiting": sync("bo").options(delay=HOUR)}
"""These have no key, as that would keep them from merging."""


async def describe(handle):
    """All that can be read of a plan and its members, as plain JSON."""
    whole = {
        "snapshot": (await handle.snapshot()).to_dict(),
        "history": await handle.history(),
        "members": [await describe(member) async for member in handle.members()],
    }
    return msgspec.json.decode(msgspec.json.encode(whole))


async def _work_until_killed(db):
    async with Runtime(db, keep=None, queues=["default"], clock=(clock := Clock(START))) as runtime:
        handles = {key: await runtime.dispatch(plan, key=key) for key, plan in plans().items()}
        for name, plan in UNIQUE.items():
            await runtime.dispatch(plan.options(tags=[name]))
        for _ in range(2):
            await ended(handles["restarted twice"])
            await handles["restarted twice"].restart()
        await ended(handles["restarted twice"])
        await until(lambda: world["ran"].count("long") == RUNNING)
        await handles["cancelled"].cancel()
        await handles["cancelling"].cancel(interrupt=False)
        await handles["stopping"].stop()
        await handles["stopped"].stop()
        await asyncio.sleep(1)  # for the last reports
        assert clock.now() == START
        os._exit(0)


async def _read(db):
    async with Runtime(db, work=False, clock=Clock(START)) as client:
        return [await describe(await client.get(each.id)) for each in await listed(client.find())]


async def _go_on(db):
    world["is_mended"] = True
    async with Runtime(db, keep=1, clock=(clock := Clock(START))) as runtime:
        runtime.schedule(HOUR, add(0, 0))
        await until(lambda: sum(each.startswith("long") for each in world["ran"]) >= RUNNING - 2)
        await runtime.dispatch_many([add(50, 0), add(51, 0), sync("cy")])
        await (await runtime.dispatch(batch(add(52, 0) for _ in range(3)), key="new")).cancel()
        await (await runtime.get(key="restarted twice")).restart()
        await (await runtime.get(key="stopped")).delete(force=True)
        await clock.advance(2 * HOUR)


def _transactions_of_a_worker(sqlite_file):
    """One of each shape, each a list of statements with their values."""
    real_connect, shapes = sqlite3.connect, {}

    def connect(*args, **options):
        connection, statements = real_connect(*args, **options), []

        def trace(statement):
            if statement.startswith("BEGIN"):
                statements.clear()
            statements.append(statement)
            if statement == "COMMIT" and statements[0] == "BEGIN IMMEDIATE":
                writes = re.findall(
                    r"(?m)^(?:INSERT INTO|UPDATE|DELETE FROM) \w+", "\n".join(statements)
                )
                shapes.setdefault(frozenset(writes), statements[1:-1])

        connection.set_trace_callback(trace)
        return connection

    with tempfile.TemporaryDirectory() as scratch, mock.patch("sqlite3.connect", connect):
        asyncio.run(_go_on(shutil.copy(sqlite_file, scratch)))
    return [statements for writes, statements in shapes.items() if writes]


def main(folder):
    logging.disable(logging.ERROR)
    # Keeps this machine's folders and name out of the stores.
    fragile.fn.__code__ = fragile.fn.__code__.replace(co_filename="work.py")
    mock.patch("socket.gethostname", lambda: "host").start()
    read = {}

    def write(db):
        worker = multiprocessing.get_context("fork").Process(
            target=lambda: asyncio.run(_work_until_killed(db))
        )
        worker.start()
        worker.join()
        assert worker.exitcode == 0
        read["postgres" if db.startswith("postgres") else "sqlite"] = asyncio.run(_read(db))

    save_both(write, folder / "midway.sqlite", folder / "midway.sql")
    (folder / "midway.json").write_text(json.dumps(read, separators=(",", ":")) + "\n")
    transactions = _transactions_of_a_worker(folder / "midway.sqlite")
    (folder / "worker.json").write_text(json.dumps(transactions, indent=0) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
