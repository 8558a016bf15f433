"""Counting what a runtime asks of its store."""

import asyncio
import contextlib
import sqlite3
from unittest import mock
from urllib.parse import urlsplit


class Traffic:
    def __init__(self, db):
        self.db = db
        """What to give the runtimes whose traffic counts."""
        self.statements = 0

    def count(self, _statement=None):
        self.statements += 1


@contextlib.asynccontextmanager
async def metered(db, longest=2**30):
    """Yields a `Traffic`. PostgreSQL hangs up on a message of over `longest` bytes, as at 1 GB."""
    traffic = Traffic(db)
    is_postgres = db.startswith("postgres")
    async with _metered_postgres(traffic, longest) if is_postgres else _metered_sqlite(traffic):
        yield traffic


@contextlib.asynccontextmanager
async def _metered_sqlite(traffic):
    real_connect = sqlite3.connect

    def connect(*args, **options):
        connection = real_connect(*args, **options)
        connection.set_trace_callback(traffic.count)
        return connection

    with mock.patch("sqlite3.connect", connect):
        yield


@contextlib.asynccontextmanager
async def _metered_postgres(traffic, longest):
    """A loopback proxy in front of the test's server, which reads the clients' messages."""
    port, sessions = urlsplit(traffic.db).port, []

    async def pass_requests(client, server):
        kind = b""  # the first message has none
        while (length := int.from_bytes(size := await client.readexactly(4))) <= longest:
            if kind in (b"Q", b"E"):  # Query, Execute
                traffic.count()
            server.write(kind + size + await client.readexactly(length - 4))
            kind = await client.readexactly(1)

    async def pass_answers(server, client):
        while data := await server.read(1 << 20):
            client.write(data)

    async def pipe(passing, source, target):
        with contextlib.suppress(OSError, EOFError), contextlib.closing(target):
            await passing(source, target)

    async def serve(from_client, to_client):
        sessions.append(asyncio.current_task())
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(
            pipe(pass_requests, from_client, to_server), pipe(pass_answers, from_server, to_client)
        )

    proxy = await asyncio.start_server(serve, "127.0.0.1", 0, limit=1 << 22)
    own_port = proxy.sockets[0].getsockname()[1]
    traffic.db = traffic.db.replace(f":{port}/", f":{own_port}/") + "&sslmode=disable"
    try:
        yield
    finally:
        proxy.close()
        await asyncio.gather(*sessions)
