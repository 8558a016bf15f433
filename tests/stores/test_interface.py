"""What operations may expect of every store."""

import asyncio
import threading

import pytest

from asyncjobs._stores.sql import either

from ..support.waiting import until
from .opening import AWKWARD, awkward_text_read_back, opened


@pytest.fixture
async def store(db):
    async with opened(db) as store:
        yield store


async def tag(tx):
    await tx.insert("asyncjobs_tags", {"tag": ["a", "it's $1", "c"], "node": [1, 2, 3]})


async def test_gathered_queries_see_earlier_writes_and_keep_their_own_parameters(store):
    lock = either(sqlite="", postgres=either(sqlite="nonsense", postgres="FOR UPDATE"))

    async def operation(tx):
        await tag(tx)
        return await tx.gather(
            (f"SELECT node, tag FROM asyncjobs_tags WHERE node > $1 ORDER BY node DESC {lock}", 1),
            ("SELECT node FROM asyncjobs_tags WHERE node < 0",),
            (
                "WITH t AS (SELECT node FROM asyncjobs_tags WHERE tag = $2 OR node = $1)"
                " SELECT count(*), max(node), NULL FROM t",
                3,
                "a",
            ),
        )

    found = await store.write(operation, roots=[7, 5], synced=False)
    assert found == [[(3, "c"), (2, "it's $1")], [], [(2, 3, None)]]


async def test_text_stays_text(store):
    assert await awkward_text_read_back(store) == AWKWARD * 2


async def count_tags(tx):
    return await tx.value("SELECT count(*) FROM asyncjobs_tags")


async def test_a_slow_read_in_the_background_delays_no_other(store, db):
    began, go_on = threading.Event(), threading.Event()

    async def slow(tx):
        began.set()
        if str(db).startswith("postgres"):
            await until(go_on.is_set)
        return go_on.wait(20)

    reading = asyncio.ensure_future(store.read(slow, background=True))
    await until(began.is_set)
    assert await store.read(count_tags) == 0 and not reading.done()
    go_on.set()
    assert await reading


async def test_it_serves_other_threads_while_the_loop_that_opened_it_stands_still(store):
    thread = threading.Thread(target=asyncio.run, args=[store.write(tag)])
    thread.start()
    thread.join()
    assert await store.read(count_tags) == 3
