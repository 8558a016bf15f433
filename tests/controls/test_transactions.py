"""`dispatch(connection=)`, through each driver that an application may have."""

import asyncio
import contextlib
from urllib.parse import unquote

import aiosqlite
import asyncpg
import pytest
from sqlalchemy import text
from sqlalchemy.ext.asyncio import (
    AsyncSession,
    async_scoped_session,
    async_sessionmaker,
    create_async_engine,
)

from asyncjobs import (
    InvalidPlan,
    InvalidState,
    KeyConflict,
    NotFound,
    Runtime,
    StoreError,
    batch,
    job,
)

from ..support.waiting import listed


@job(unique=True)
async def welcome(user: str) -> str:
    return f"hello {user}"


class Application:
    """A connection, with the same three calls whatever its driver."""

    def __init__(self, connection):
        self.connection = connection
        self._is_alchemy = hasattr(connection, "run_sync")

    async def sql(self, statement):
        if self._is_alchemy:
            found = await self.connection.execute(text(statement))
            return found.all() if found.returns_rows else []
        if isinstance(self.connection, aiosqlite.Connection):
            return await self.connection.execute_fetchall(statement)
        return await self.connection.fetch(statement)

    async def begin(self):
        if not self._is_alchemy:
            await self.sql("BEGIN")

    async def end(self, how):
        await (getattr(self.connection, how)() if self._is_alchemy else self.sql(how))


def engine_for(db, **options):
    if not db.startswith("postgresql:"):
        return create_async_engine(f"sqlite+aiosqlite:///{db}", **options)
    url, _, query = db.partition("?")
    settings = {"server_settings": {"search_path": unquote(query).rpartition("=")[2]}}
    return create_async_engine(url.replace(":", "+asyncpg:", 1), connect_args=settings, **options)


@contextlib.asynccontextmanager
async def connect(db, driver, **options):
    async with contextlib.AsyncExitStack() as stack:
        if driver in ("session", "connection"):
            engine = engine_for(db, **options)
            stack.push_async_callback(engine.dispose)
            opening = AsyncSession(engine) if driver == "session" else engine.connect()
        elif db.startswith("postgresql:"):
            pool = await stack.enter_async_context(asyncpg.create_pool(db, min_size=1))
            opening = pool.acquire()
        else:
            opening = aiosqlite.connect(db, **options)
        connection = await stack.enter_async_context(opening)
        if isinstance(connection, aiosqlite.Connection):
            connection.row_factory = lambda cursor, row: dict(enumerate(row))
        yield Application(connection)


@pytest.mark.parametrize("driver", ["driver", "session", "connection"])
async def test_a_dispatch_commits_or_rolls_back_with_the_caller(runtime, db, driver):
    async with connect(db, driver) as app:
        await app.begin()
        await app.sql("CREATE TABLE users (name text)")
        await app.end("commit")

        await app.begin()
        lost = await runtime.dispatch(welcome("ada"), key="ada", connection=app.connection)
        await app.sql("INSERT INTO users VALUES ('lost')")
        with pytest.raises(NotFound, match="uncommitted"):
            await lost.snapshot()
        await app.end("rollback")
        assert await listed(runtime.find()) == []

        await app.begin()
        await app.sql("INSERT INTO users VALUES ('ada')")
        kept = await runtime.dispatch(welcome("ada"), key="ada", connection=app.connection)
        assert await runtime.dispatch(welcome("ada"), key="ada", connection=app.connection) == kept
        assert await runtime.dispatch(welcome("ada"), connection=app.connection) == kept
        with pytest.raises(KeyConflict):
            await runtime.dispatch(welcome("bob"), key="ada", connection=app.connection)
        with pytest.raises(InvalidPlan, match="lazy"):
            await runtime.dispatch(batch(iter([])), connection=app.connection)
        plan = batch([welcome("bob"), welcome("cy")]).options(tags=["t"])
        other = await runtime.dispatch(plan, connection=app.connection)
        await app.end("commit")

        assert await kept == "hello ada" and await other == ["hello bob", "hello cy"]
        assert [row[0] for row in await app.sql("SELECT name FROM users")] == ["ada"]
        with pytest.raises(NotFound):
            await lost.snapshot()


async def test_a_savepoint_that_is_rolled_back_takes_its_dispatch_along(client, db):
    async with connect(db, "session") as app, app.connection.begin():
        kept = await client.dispatch(welcome("kept"), connection=app.connection)
        nested = await app.connection.begin_nested()
        await client.dispatch(welcome("lost"), connection=app.connection)
        await nested.rollback()
    assert [each.id for each in await listed(client.find())] == [kept.id]


@pytest.mark.parametrize("driver", ["driver", "session"])
async def test_a_connection_with_no_transaction_is_refused(client, db, driver):
    level = "AUTOCOMMIT" if driver == "session" else None
    async with connect(db, driver, isolation_level=level) as app:
        with pytest.raises(InvalidState, match="no open transaction"):
            await client.dispatch(welcome("ada"), connection=app.connection)
    assert await listed(client.find()) == []


async def test_a_connection_to_another_database_is_refused(client, db, postgres, tmp_path):
    for other in (postgres.new_database(), str(tmp_path / "other.db")):
        async with Runtime(other, work=False), connect(other, "driver") as app:
            await app.begin()
            with pytest.raises(InvalidState, match=r"another database|must be an"):
                await client.dispatch(welcome("ada"), connection=app.connection)
            assert await app.sql("SELECT 1")
            await app.end("rollback")
    with pytest.raises(InvalidState, match="must be an"):
        await client.dispatch(welcome("ada"), connection=db)


async def test_an_equal_dispatch_waits_for_the_open_transaction_and_joins_it(postgres):
    db = postgres.new_schema()
    async with Runtime(db, work=False) as runtime, connect(db, "driver") as app:
        await app.begin()
        first = await runtime.dispatch(welcome("ada"), connection=app.connection)
        second = asyncio.create_task(runtime.dispatch(welcome("ada")))
        await asyncio.sleep(0.1)
        assert not second.done()
        await app.end("commit")
        assert await second == first


async def test_a_scoped_session_stands_for_its_session(runtime, db):
    engine = engine_for(db)
    scoped = async_scoped_session(async_sessionmaker(engine), asyncio.current_task)
    await runtime.dispatch(welcome("lost"), connection=scoped)
    await scoped.rollback()
    kept = await runtime.dispatch(welcome("ada"), connection=scoped)
    await scoped.commit()
    await scoped.remove(), await engine.dispose()
    assert await kept == "hello ada" and len(await listed(runtime.find())) == 1


async def test_the_tables_may_be_in_a_schema_that_the_connection_does_not_search(postgres):
    db = postgres.new_database()
    postgres.sql('CREATE SCHEMA "My jobs"', db)
    async with Runtime(f"{db}?schema=My%20jobs") as runtime, connect(db, "driver") as app:
        await app.begin()
        own_path = await app.sql("SHOW search_path")
        handle = await runtime.dispatch(welcome("ada"), key="ada", connection=app.connection)
        with pytest.raises(KeyConflict):
            await runtime.dispatch(welcome("bob"), key="ada", connection=app.connection)
        assert await app.sql("SHOW search_path") == own_path
        await app.end("commit")
        assert await handle == "hello ada"


async def test_a_transaction_that_cannot_see_a_newer_key_is_told_to_retry(client, db):
    async with connect(db, "driver") as app:
        await app.sql("BEGIN" + " ISOLATION LEVEL REPEATABLE READ" * db.startswith("postgres"))
        await app.sql("SELECT * FROM asyncjobs_meta")
        first = await client.dispatch(welcome("ada"), key="ada")
        with pytest.raises(StoreError, match="back and retry it"):
            await client.dispatch(welcome("ada"), key="ada", connection=app.connection)
        await app.end("rollback")
        await app.begin()
        assert await client.dispatch(welcome("ada"), key="ada", connection=app.connection) == first
        await app.end("commit")


async def test_a_transaction_that_has_not_read_waits_for_sqlites_write_lock(tmp_path):
    db = tmp_path / "jobs.db"
    async with Runtime(db, work=False) as runtime, aiosqlite.connect(db) as other:
        await other.execute("BEGIN IMMEDIATE")
        async with aiosqlite.connect(db) as app:
            await app.execute("BEGIN")
            dispatching = asyncio.create_task(runtime.dispatch(welcome("ada"), connection=app))
            assert not (await asyncio.wait([dispatching], timeout=0.2))[0]
            await other.commit()
            handle = await dispatching
            await app.commit()
        assert (await handle.snapshot()).status == "pending"
