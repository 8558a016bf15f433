"""From an entry of `DATABASES` to the runtime's `db`."""

import os
import re
from typing import Any
from urllib.parse import quote, unquote, urlencode, urlsplit

from django.core.exceptions import ImproperlyConfigured

from .._stores.location import MEMORY

_FOR_PSYCOPG_ALONE = "client_encoding", "context", "cursor_factory", "prepare_threshold"


def address_of(connection: Any) -> str:
    if connection.vendor == "sqlite":
        return _sqlite(os.fspath(connection.settings_dict["NAME"]))
    if connection.vendor == "postgresql":
        return _postgres(connection)
    raise ImproperlyConfigured(
        f"asyncjobs needs SQLite or PostgreSQL, and DATABASES[{connection.alias!r}] is neither: "
        'add an entry that is, and name it in ASYNCJOBS = {"DATABASE": ...}'
    )


def _sqlite(name: str) -> str:
    if name in ("", MEMORY) or "mode=memory" in name:
        return MEMORY
    return os.path.abspath(unquote(urlsplit(name).path) if name.startswith("file:") else name)


def _postgres(connection: Any) -> str:
    given = connection.get_connection_params()
    given["role"] = connection.settings_dict["OPTIONS"].get("assume_role")
    options = {k: str(v) for k, v in given.items() if v and k not in _FOR_PSYCOPG_ALONE}
    user = f"{quote(options.pop('user'), safe='')}@" if "user" in options else ""
    database, place = quote(options.pop("dbname", ""), safe=""), ""
    if re.fullmatch(r"[\w.-]+", options.get("host", "")):  # not a socket's folder, nor a list
        place = options.pop("host") + (f":{options.pop('port')}" if "port" in options else "")
    return f"postgresql://{user}{place}/{database}?{urlencode(options, quote_via=quote)}"
