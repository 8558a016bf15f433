"""Connecting to PostgreSQL, and telling what went wrong without the password."""

import asyncio
import contextlib
import re
from collections.abc import Iterator
from typing import Any, TypeAlias
from urllib.parse import parse_qsl, quote, unquote, urlencode

import asyncpg

from ..._base.errors import StoreError, StoreUnavailable

Connection: TypeAlias = "asyncpg.Connection[asyncpg.Record]"

LOST = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
)

# Error classes that pass: connections, rollbacks, locks, operators' actions, too many clients,
# an idle transaction that was ended, and a primary that has become a standby.
_PASSING = ("08", "40", "55P03", "57", "53300", "25P03", "25006")

_REMEDIES = {
    "28": "check the user and the password in the URL",
    "3D": "create the database, or correct its name in the URL",
    "42501": "grant this user CREATE on the schema, or run `asyncjobs setup` as its owner",
}

# Options that other drivers take. asyncpg would pass them on to the server, which refuses them.
_FOREIGN_OPTIONS = (
    "channel_binding",
    "connection_limit",
    "keepalives",
    "pgbouncer",
    "pool_timeout",
    "prepared_statement_cache_size",
    "statement_cache_size",
    "supa",
)


class Address:
    def __init__(self, url: str) -> None:
        # The last @ ends the password, so that one typed without escaping is still a password.
        rest = url.removeprefix("postgresql://")
        match = re.fullmatch(r"(?:([^:/?]*)(?::(.*))?@)?([^@?]*)(?:\?(.*))?", rest, re.DOTALL)
        if match is None:
            raise StoreError("cannot read the URL; write postgresql://user:secret@host:5432/name")
        user, password, place, query = match.groups()
        options = dict(parse_qsl(query or ""))
        self._password = options.pop("password", None) or (password and unquote(password))
        if "ssl" in options:
            ssl = options.pop("ssl")
            options["sslmode"] = {"true": "require", "false": "disable"}.get(ssl.lower(), ssl)
        self._timeout = options.pop("connect_timeout", "10")
        options = {k: v for k, v in options.items() if not k.startswith(_FOREIGN_OPTIONS)}
        options.setdefault("application_name", "asyncjobs")
        self.name = "postgresql://" + (f"{quote(unquote(user))}@" if user else "") + place
        self._url = f"{self.name}?{urlencode(options)}"
        self.is_pooled = False

    async def connect(self) -> Connection:
        connection: Connection = await asyncpg.connect(
            self._url,
            password=self._password or None,
            timeout=float(self._timeout),
            command_timeout=60,
            # Behind a pooler each transaction may have another session, without our statements.
            statement_cache_size=0 if self.is_pooled else 512,
            max_cached_statement_lifetime=0,
        )
        return connection

    async def look_for_pooler(self) -> None:
        """A pooler makes up the process id that it greets a client with."""
        self.is_pooled = True
        connection = await self.connect()
        try:
            async with connection.transaction():
                actual = await connection.fetchval("SELECT pg_backend_pid()")
            self.is_pooled = actual != connection.get_server_pid()
        finally:
            await hang_up(connection)

    @contextlib.contextmanager
    def errors(self) -> Iterator[None]:
        """Turn the driver's errors into ours. No cause is kept, as its frames hold the password."""
        try:
            yield
        except asyncpg.ClientConfigurationError as error:
            raise self._error(StoreError, error, "correct the URL") from None
        except LOST as error:
            remedy = "check the host and the port, and that the server is running"
            raise self._error(StoreUnavailable, error, remedy) from None
        except asyncpg.PostgresError as error:
            code = getattr(error, "sqlstate", "") or ""
            kind = StoreUnavailable if code.startswith(_PASSING) else StoreError
            raise self._error(kind, error, _REMEDIES.get(code) or _REMEDIES.get(code[:2])) from None

    def _error(self, kind: type[StoreError], error: Any, remedy: str | None) -> StoreError:
        cause = str(error).partition("\n")[0] or "no answer in time"
        return kind(f"cannot use {self.name}: {cause}" + (f"; {remedy}" if remedy else ""))


class Link:
    """One connection, made again whenever it has been lost. One user at a time."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._connection: Connection | None = None
        self.lock = asyncio.Lock()

    @property
    def is_open(self) -> bool:
        return self._connection is not None and not self._connection.is_closed()

    async def get(self) -> Connection:
        if self._connection is None or self._connection.is_closed():
            self._connection = await self._address.connect()
        return self._connection

    def drop(self) -> None:
        if self._connection is not None:
            self._connection.terminate()

    async def close(self) -> None:
        if self._connection is not None:
            await hang_up(self._connection)


async def hang_up(connection: Connection) -> None:
    try:
        with contextlib.suppress(Exception):
            await connection.close(timeout=0.5)
    finally:
        connection.terminate()
