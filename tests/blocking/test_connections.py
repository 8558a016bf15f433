"""`connection=` from the libraries that block, and from async psycopg."""

import contextlib
import sqlite3

import psycopg
import pytest
import sqlalchemy
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import Session

from asyncjobs import InvalidState, KeyConflict, NotFound, Runtime, Signal, batch, chain, job

from ..support.system import WINDOWS
from ..support.waiting import DEADLINE, result


@job
def echo(text: str) -> str:
    return text


@job(unique=True)
def refresh(n: int) -> None: ...


def engine_url(db):
    return db.replace("postgresql:", "postgresql+psycopg:") if "://" in db else f"sqlite:///{db}"


def connect(db, **options):
    return contextlib.closing((psycopg if "://" in db else sqlite3).connect(db, **options))


@pytest.fixture(params=["driver", "sqlalchemy", "session"])
def connection(request, db):
    if request.param == "driver":
        with connect(db) as connection:
            yield connection
    else:
        engine = sqlalchemy.create_engine(engine_url(db), poolclass=sqlalchemy.NullPool)
        with Session(engine) if request.param == "session" else engine.connect() as connection:
            yield connection


def test_a_dispatch_commits_and_rolls_back_with_the_transaction(runtime, worker, connection):
    lost = runtime.dispatch_sync(echo("lost"), key="a", connection=connection)
    connection.rollback()
    with pytest.raises(NotFound):
        runtime.get_sync(lost)

    texts = ["100% 'of' $1 {it}", "\\ \0 é", *map(str, range(5))]
    plan = chain(refresh(1), batch([echo(text) for text in texts])).options(tags=["x"])
    id = runtime.dispatch_sync(plan, key="a", connection=connection)
    assert runtime.dispatch_sync(plan, key="a", connection=connection) == id
    with pytest.raises(KeyConflict):
        runtime.dispatch_sync(echo("other"), key="a", connection=connection)
    assert len({runtime.dispatch_sync(refresh(2), connection=connection) for _ in "ab"}) == 1
    with pytest.raises(NotFound):
        runtime.get_sync(id)
    connection.commit()
    assert runtime.get_sync(id).result(DEADLINE) == texts


def test_a_signal_is_sent_alone_or_with_the_transaction(runtime, worker, connection):
    word = Signal("word", str)
    handle = runtime.get_sync(runtime.dispatch_sync(batch([word.wait(), word.wait()])))
    handle.send(word, "lost", connection=connection)
    connection.rollback()
    for _ in range(2):
        handle.send(word, "kept", key="once", connection=connection)
    connection.commit()
    handle.send(word, "alone")
    assert sorted(handle.result(DEADLINE)) == ["alone", "kept"]


def test_the_very_first_dispatch_may_follow_the_applications_own_write(runtime, db):
    with connect(db) as connection:
        connection.execute("CREATE TABLE orders (id int)")
        connection.execute("INSERT INTO orders VALUES (1)")
        id = runtime.dispatch_sync(echo("first"), connection=connection)
        connection.commit()
    assert runtime.get_sync(id).snapshot().args == {"text": "first"}


def test_a_connection_without_a_transaction_is_refused(runtime, db):
    autocommit = {"autocommit": True} if "://" in db else {"isolation_level": None}
    with connect(db, **autocommit) as connection, pytest.raises(InvalidState, match="no open"):
        runtime.dispatch_sync(echo("a"), connection=connection)


def test_a_connection_to_something_else_is_refused(runtime, db, tmp_path, request):
    other = request.getfixturevalue("postgres").new_database() if "://" in db else tmp_path / "b"
    with connect(str(other)) as connection, pytest.raises(InvalidState, match="another database"):
        runtime.dispatch_sync(echo("a"), connection=connection)
    with pytest.raises(InvalidState, match="connection= must be"):
        runtime.dispatch_sync(echo("a"), connection=db)


@pytest.mark.skipif(WINDOWS, reason="psycopg refuses the default event loop")
async def test_async_psycopg_alone_and_under_sqlalchemy(postgres):
    db = postgres.new_schema()
    engine = create_async_engine(engine_url(db), poolclass=sqlalchemy.NullPool)
    async with Runtime(db) as runtime:
        for opening in (await psycopg.AsyncConnection.connect(db), AsyncSession(engine)):
            async with opening as connection:
                lost = await runtime.dispatch(echo("lost"), connection=connection)
                await connection.rollback()
                kept = await runtime.dispatch(echo("kept"), connection=connection)
                await connection.commit()
            assert await result(kept) == "kept"
            with pytest.raises(NotFound):
                await runtime.get(lost.id)
        with connect(db) as blocking, pytest.raises(InvalidState, match="dispatch_sync"):
            await runtime.dispatch(echo("a"), connection=blocking)
