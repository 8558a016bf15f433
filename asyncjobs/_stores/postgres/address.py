"""Connecting to PostgreSQL, and telling what went wrong without the password."""

import contextlib
import ssl
from collections.abc import Iterator
from typing import TypeAlias

import asyncpg

from ..._base.errors import StoreError, StoreUnavailable
from ..._base.text import printable
from .url import read_url

Connection: TypeAlias = "asyncpg.Connection[asyncpg.Record]"

_LOST = (OSError, asyncpg.InterfaceError, asyncpg.InternalClientError)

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

    async def connect(self) -> Connection:
        try:
            connection: Connection = await asyncpg.connect(
                self._url.dsn,
                password=self._url.password,
                timeout=self.timeout,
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
