"""A store with no runtime on it."""

import contextlib

from asyncjobs._stores.location import make_store


@contextlib.asynccontextmanager
async def opened(db, on_hints=lambda hints: None):
    store = make_store(db, "full")
    try:
        await store.open(on_hints, create=True)
        yield store
    finally:
        await store.close()


AWKWARD = ["", "NULL", "it's $1", '"', "\\", "\\'); --", "{a,b}", "$$ \n\t", "é💥", None]


async def awkward_text_read_back(store):
    """Written once as a column, and once value by value."""

    async def operation(tx):
        size = len(AWKWARD)
        await tx.execute("CREATE TABLE awkward (id bigint PRIMARY KEY, name text)")
        await tx.value("SELECT 1")
        await tx.insert("awkward", {"id": range(size), "name": AWKWARD})
        for id, text in enumerate(AWKWARD, size):
            await tx.execute("INSERT INTO awkward VALUES ($1, $2)", id, text)
        return [name for (name,) in await tx.rows("SELECT name FROM awkward ORDER BY id")]

    return await store.write(operation)
