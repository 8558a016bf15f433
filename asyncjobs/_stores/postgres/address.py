"""Connecting to PostgreSQL, and telling what went wrong without the password."""

import contextlib
import ssl
from collections.abc import Iterator
from functools import cached_property

import asyncpg

from ..._base.errors import StoreError, StoreUnavailable
from ..._base.text import printable
from ..starvation import fair_timeout
from .url import read_url

type Connection = asyncpg.Connection[asyncpg.Record]

_LOST = (OSError, asyncpg.InterfaceError, asyncpg.InternalClientError)
_TRY_THE_NEXT_HOST = (
    *_LOST,
    asyncpg.CannotConnectNowError,
    asyncpg.PostgresConnectionError,
    asyncpg.TooManyConnectionsError,
)

# Error classes that pass: connections, rollbacks, locks, operators' actions, too many clients,
# an idle transaction that was ended, and a primary that has become a standby.
_PASSING = ("08", "40", "55P03", "57", "53300", "25P03", "25006")

_CHECK_THE_SERVER = "check the host and the port, and that the server is running"
_REMEDIES = {
    "08": _CHECK_THE_SERVER,
    "08P01": "check the user, the password, the database and the options in the URL",  # a pooler's
    "25006": "connect to the primary, not to a standby",
    "28": "check the user and the password in the URL",
    "3D": "create the database, or correct its name in the URL",
    "3F": "create the schema that search_path names",
    "42501": "grant this user CREATE on the schema, or the use of the asyncjobs_ tables",
    "42704": "remove that option from the URL",
}


class Address:
    def __init__(self, url: str) -> None:
        self._url = read_url(url)
        self.name, self.timeout = self._url.name, self._url.timeout
        self.is_pooled = True
        """What is safe to assume, until the store has looked."""
        self.demotions = 0
        """How often the server has turned out to be read-only. Each ends every connection."""
        self._dsns = self._url.dsns

    async def connect(self) -> Connection:
        """Try each host in turn, beginning with the one that last answered."""
        dsns = self._dsns
        for index, dsn in enumerate(dsns):
            try:
                async with fair_timeout(self.timeout):
                    connection = await self._connect_to(dsn)
            except _TRY_THE_NEXT_HOST:
                if index == len(dsns) - 1:
                    raise
            else:
                self._dsns = dsns[index:] + dsns[:index]
                return connection
        raise AssertionError

    @cached_property
    def _tls(self) -> ssl.SSLContext | None:
        if (given := self._url.system_tls) is None:
            return None
        context = ssl.create_default_context()
        if given["sslcert"]:
            context.load_cert_chain(given["sslcert"], given["sslkey"] or None, given["sslpassword"])
        return context

    async def _connect_to(self, dsn: str) -> Connection:
        try:
            connection: Connection = await asyncpg.connect(
                dsn,
                password=self._url.password,
                ssl=self._tls,
                timeout=None,  # type: ignore[call-overload]
                command_timeout=60,
                # Behind a pooler each transaction may have another session, without our statements.
                statement_cache_size=0 if self.is_pooled else 512,
                max_cached_statement_lifetime=0,
            )
        except (ValueError, OverflowError) as error:
            if isinstance(error, OSError):  # a certificate that does not verify is both
                raise
            raise asyncpg.ClientConfigurationError(str(error)) from None
        return connection

    @contextlib.contextmanager
    def errors(self) -> Iterator[None]:
        """Turn the driver's errors into ours. No cause is kept, as its frames hold the password."""
        try:
            yield
        except asyncpg.ClientConfigurationError as error:
            raise self._error(StoreError, error, "correct the URL") from None
        except _LOST as error:
            raise self._error(StoreUnavailable, error, _remedy_for_loss(error)) from None
        except asyncpg.PostgresError as error:
            code = getattr(error, "sqlstate", "") or ""
            kind = StoreUnavailable if code.startswith(_PASSING) else StoreError
            raise self._error(kind, error, _REMEDIES.get(code) or _REMEDIES.get(code[:2])) from None

    def _error(self, kind: type[StoreError], error: Exception, remedy: str | None) -> StoreError:
        cause = str(error).partition("\n")[0] or "no answer in time"
        return kind(printable(f"cannot use {self.name}: {cause}{f'; {remedy}' if remedy else ''}"))


def _remedy_for_loss(error: Exception) -> str:
    if isinstance(error, ssl.SSLError) or "SSL" in str(error):
        return "check sslmode and the certificates in the URL against the server's TLS set-up"
    if isinstance(error, FileNotFoundError):
        return "check the socket's folder and the certificates' paths, and that the server is up"
    return _CHECK_THE_SERVER
