"""Reading a PostgreSQL URL as people have them. No message here quotes the URL."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlencode

from ..._base.errors import StoreError

_HOST = r"(?:\[[\w:.%]+\]|[^\s:/?@,\[\]]*)(?::\d*)?"
_PLACE = rf"(?P<place>{_HOST}(?:,{_HOST})*(?:/[^@?]*)?)(?:\?(?P<query>\w+=.*)?)?"
_SHAPES = (
    rf"(?:(?P<user>[^:/?]*)(?::(?P<password>[^/?]*))?@)?{_PLACE}",
    # A password that was typed without escaping runs to the last @.
    rf"(?P<user>[^:/?]*):(?P<password>.*)@{_PLACE}",
)

# Options that other drivers take. asyncpg would pass them on to the server, which refuses them.
_FOREIGN_OPTIONS = (
    "channel_binding",
    "connection_limit",
    "gssencmode",
    "keepalives",
    "pgbouncer",
    "pool_timeout",
    "prepared_statement_cache_size",
    "statement_cache_size",
    "supa",
)
_SSL_MODES = {"true": "require", "1": "require", "false": "disable", "0": "disable"}
_DEFAULT_TIMEOUT = 10.0


@dataclass(frozen=True)
class Url:
    name: str
    """For messages: the user, the host and the database."""
    timeout: float
    dsns: tuple[str, ...] = field(repr=False)
    """One for each host, since asyncpg would have one timeout for all."""
    system_tls: dict[str, str] | None = field(repr=False)
    """The options that name a client's certificate, if the system's roots are to be trusted."""
    password: str | None = field(repr=False)


def read_url(url: str) -> Url:
    rest = url.removeprefix("postgresql://")
    match = next(filter(None, (re.fullmatch(shape, rest, re.DOTALL) for shape in _SHAPES)), None)
    if match is None or any(
        int(n) > 65535 for n in re.findall(r":(\d+)(?=[,/]|$)", match["place"])
    ):
        raise StoreError("cannot read the URL; write postgresql://user:secret@host:5432/name")
    # Not parse_qsl: to PostgreSQL's own clients, a + is not a space.
    pairs = (pair.partition("=") for pair in (match["query"] or "").split("&"))
    options = {key: unquote(value) for key, _, value in pairs if value}
    password = options.pop("password", None) or unquote(match["password"] or "")
    timeout = options.pop("connect_timeout", "0")
    if not re.fullmatch(r"\d+(\.\d+)?", timeout):
        raise StoreError("connect_timeout in the URL is a number of seconds, such as 10")
    user = f"{quote(unquote(match['user']))}@" if match["user"] else ""
    name = f"postgresql://{user}{match['place']}"
    options = _for_asyncpg(options)
    system_tls = _system_tls(options)
    hosts, slash, database = match["place"].partition("/")
    if hosts:
        places = [(host, options) for host in hosts.split(",")]
    else:
        places = [("", options | each) for each in _hosts_among(options)]
    # A standby is of no use, so with several hosts it is passed over.
    wanted = {"target_session_attrs": "read-write"} if len(places) > 1 else {}
    dsns = tuple(
        f"postgresql://{user}{host}{slash}{database}?{urlencode(wanted | each)}"
        for host, each in places
    )
    return Url(name, float(timeout) or _DEFAULT_TIMEOUT, dsns, system_tls, password or None)


def _hosts_among(options: dict[str, str]) -> list[dict[str, str]]:
    hosts = _option(options, "host").split(",")
    if len(hosts) == 1:
        return [{}]
    ports = (_option(options, "port") or "5432").split(",")
    if len(ports) not in (1, len(hosts)):
        raise StoreError("give one port in the URL, or one for each host")
    return [{"host": host, "port": ports[n % len(ports)]} for n, host in enumerate(hosts)]


def _system_tls(options: dict[str, str]) -> dict[str, str] | None:
    if _option(options, "sslrootcert") != "system":
        return None
    if _option(options, "sslmode") not in ("", "verify-full"):
        raise StoreError("sslrootcert=system goes with sslmode=verify-full, as in psql")
    return {name: _option(options, name) for name in ("sslcert", "sslkey", "sslpassword")}


def _option(options: dict[str, str], name: str) -> str:
    return options.get(name) or os.environ.get(f"PG{name.upper()}", "")


def _for_asyncpg(options: dict[str, str]) -> dict[str, str]:
    options = {key: value for key, value in options.items() if not key.startswith(_FOREIGN_OPTIONS)}
    if ssl := options.pop("ssl", None):
        options.setdefault("sslmode", _SSL_MODES.get(ssl.lower(), ssl))
    if (schema := options.pop("schema", "public")) != "public":
        options["search_path"] = '"' + schema.replace('"', '""') + '"'
    if "options" in options:  # form encoding writes the space in `-c name=value` as a +
        options["options"] = re.sub(r"(-c)\+|\+(?=-c)", r"\1 ", options["options"])
    return {"application_name": "asyncjobs", **options}
