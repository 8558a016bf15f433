"""Several hosts, and TLS, as PostgreSQL's own clients have them."""

import shutil
import socket
import subprocess

import pytest

from asyncjobs import Runtime, StoreError

from ..crashes.tools import echo, sql
from ..support.postgres import unprivileged_user
from ..support.waiting import until


@pytest.mark.parametrize(
    "place",
    ["127.0.0.1:{0},127.0.0.1:{1}/postgres?", "/postgres?host=127.0.0.1,127.0.0.1&port={0},{1}&"],
)
async def test_the_timeout_is_for_each_host(postgres, place):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        place = place.format(silent.getsockname()[1], postgres.port)
        options = postgres.new_schema().partition("?")[2]
        async with Runtime(
            f"postgresql://postgres@{place}{options}&connect_timeout=0.3"
        ) as runtime:
            assert await runtime.run(echo(1)) == 1


async def test_every_connection_leaves_a_primary_that_turns_read_only(postgres, own_postgres):
    for server in (postgres, own_postgres):
        server.sql("CREATE DATABASE moving")
    former, promoted = (
        each.url.rpartition("/")[0] + "/moving" for each in (own_postgres, postgres)
    )
    async with Runtime(promoted):
        pass
    both = former.replace("/moving", f",127.0.0.1:{postgres.port}/moving")
    sessions = "SELECT pid FROM pg_stat_activity WHERE datname = 'moving'"
    async with Runtime(both) as runtime:
        await runtime.run(echo(1))
        try:
            own_postgres.sql("ALTER SYSTEM SET default_transaction_read_only = on")
            own_postgres.sql("SELECT pg_reload_conf()")
            await until(lambda: sql(promoted, "SELECT id FROM asyncjobs_workers"))
            assert await runtime.run(echo(2)) == 2
            await until(lambda: not own_postgres.sql(sessions) and runtime.healthy)
        finally:
            own_postgres.sql("ALTER SYSTEM RESET default_transaction_read_only")
            own_postgres.sql("SELECT pg_reload_conf()")


async def test_sslrootcert_system_verifies_against_the_systems_roots(own_postgres, monkeypatch):
    key, certificate = (own_postgres.folder / "data" / f"server.{end}" for end in ("key", "crt"))
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=test"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)
    key.chmod(0o600)
    if user := unprivileged_user():
        shutil.chown(key, user)
    url = own_postgres.new_schema() + "&sslrootcert=system"
    try:
        own_postgres.sql("ALTER SYSTEM SET ssl = on")
        own_postgres.sql("SELECT pg_reload_conf()")
        await until(lambda: own_postgres.sql("SHOW ssl") == "on")
        with pytest.raises(StoreError, match="certificate verify failed"):
            await Runtime(url).__aenter__()
        with pytest.raises(StoreError, match="goes with sslmode=verify-full"):
            await Runtime(f"{url}&sslmode=require").__aenter__()
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        async with Runtime(f"{url}&sslmode=verify-full") as runtime:
            assert await runtime.run(echo(1)) == 1
    finally:
        own_postgres.sql("ALTER SYSTEM RESET ssl")
        own_postgres.sql("SELECT pg_reload_conf()")
