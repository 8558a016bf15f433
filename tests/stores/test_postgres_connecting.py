import asyncio
import logging
import traceback

import pytest

from asyncjobs import Runtime, StoreError, batch

from ..crashes.tools import echo, sql
from ..support.postgres import free_port
from ..support.waiting import until

SECRET = "hunter2/@?"


@pytest.fixture(scope="module")
def place(own_postgres):
    """`host:port` of a server at which `ann` needs her password, and owns the database `app`."""
    own_postgres.sql(f"CREATE ROLE ann LOGIN PASSWORD '{SECRET}'")
    own_postgres.sql("CREATE DATABASE app OWNER ann")
    own_postgres.sql("CREATE DATABASE old OWNER ann ENCODING 'LATIN1' TEMPLATE template0")
    own_postgres.sql("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    rules = own_postgres.folder / "data" / "pg_hba.conf"
    rules.write_text("host all ann 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
    own_postgres.restart()
    return f"127.0.0.1:{own_postgres.port}"


async def test_urls_as_people_have_them_connect(place, caplog):
    caplog.set_level(logging.DEBUG)
    for url in (
        f"postgres://ann:{SECRET}@{place}/app",
        f"postgresql+asyncpg://ann:hunter2%2F%40%3F@{place}/app?sslmode=disable",
        f"postgresql://{place}/app?user=ann&password={SECRET}&sslmode=prefer&schema=public",
        f"postgresql://ann:{SECRET}@127.0.0.1:{free_port()},{place}/app?channel_binding=prefer",
    ):
        async with Runtime(url) as runtime:
            handle = await runtime.dispatch(echo(1))
            assert await handle == 1
            assert "hunter2" not in f"{runtime!r} {handle!r} {await runtime.stats()!r}"
    assert "hunter2" not in caplog.text


async def test_a_user_who_owns_nothing_can_work_with_the_documented_grants(
    own_postgres, place, monkeypatch
):
    owners = own_postgres.new_database()
    async with Runtime(owners):
        sql(owners, "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO ann")
        sql(owners, "GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO ann; ANALYZE")
    monkeypatch.setenv("PGPASSWORD", SECRET)
    url = owners.replace("postgres@", "ann@") + "?target_session_attrs=read-write"
    async with Runtime(url) as runtime:
        assert len(await runtime.run(batch([echo(1)] * 1000))) == 1000
        assert runtime.healthy


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("ann:wrong-hunter2@{place}/app", "authentication failed.*check the user and the password"),
        ("ann@{place}/app", "check the user and the password"),
        ("bob:{secret}@{place}/app", '"bob" does not exist; check the user'),
        ("ann:{secret}@127.0.0.1:{closed}/app", "check the host and the port"),
        ("ann:{secret}@{place}/typo", "create the database"),
        ("ann:{secret}@{place}/postgres", "grant this user CREATE"),
        ("ann:{secret}@{place}/old", "LATIN1.*UTF8"),
        ("ann:{secret}@{place}/app?schema=typo", "create the schema"),
        ("ann:{secret}@{place}/app?colour=red", "colour.*remove that option"),
        ("ann:{secret}@{place}/app?sslmode=require", "check sslmode"),
        ("ann:{secret}@{place}/app?sslmode=typo", "sslmode.*correct the URL"),
    ],
)
async def test_a_mistake_gets_one_line_and_the_password_is_nowhere(place, caplog, url, words):
    caplog.set_level(logging.DEBUG)
    runtime = Runtime("postgresql://" + url.format(place=place, secret=SECRET, closed=free_port()))
    del url
    with pytest.raises(StoreError, match=words) as caught:
        await runtime.__aenter__()
    assert "\n" not in str(caught.value)
    with_locals = traceback.TracebackException.from_exception(caught.value, capture_locals=True)
    assert "hunter2" not in "".join(with_locals.format()) + caplog.text


@pytest.mark.parametrize("anyio_backend", [("asyncio", {"use_uvloop": on}) for on in (False, True)])
async def test_a_worker_has_six_connections_a_client_four_and_none_is_left(postgres, anyio_backend):
    url = postgres.new_schema()
    name = url.rpartition("%3D")[2]

    def connections():
        return len(sql(url, f"SELECT pid FROM pg_stat_activity WHERE application_name = '{name}'"))

    for work, expected in ((True, 6), (False, 4)):
        async with Runtime(f"{url}&application_name={name}", work=work) as runtime:
            handles = await asyncio.gather(*(runtime.dispatch(batch([])) for _ in range(50)))
            await asyncio.gather(*(handle.snapshot() for handle in handles))
            await asyncio.gather(*(handle.history() for handle in handles))
            await until(lambda expected=expected: connections() == expected)
        await until(lambda: connections() == 0)


async def test_many_create_the_schema_at_once_and_a_newer_one_is_refused(postgres):
    url = postgres.new_schema()

    async def visit(number):
        async with Runtime(url) as runtime:
            return await runtime.run(echo(number))

    assert await asyncio.gather(*map(visit, range(8))) == list(range(8))
    sql(url, "UPDATE asyncjobs_meta SET value = value + 1 WHERE name = 'version'")
    with pytest.raises(StoreError, match=r"newer asyncjobs.*upgrade"):
        await visit(0)
    assert sql(url, "SELECT count(*) FROM asyncjobs_nodes") == ["8"]
