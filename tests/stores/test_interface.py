"""What operations may expect of every store."""

import pytest

from asyncjobs._stores.location import make_store
from asyncjobs._stores.sql import either

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["sqlite", "postgres"])
async def store(request, path):
    db = path if request.param == "sqlite" else request.getfixturevalue("postgres").new_schema()
    store = make_store(db, "full")
    try:
        await store.open(lambda hints: None, create=True)
        yield store
    finally:
        await store.close()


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
