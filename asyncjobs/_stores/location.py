"""From the `db` that a user gives to the store that it means."""

import os
import re
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from .._base.errors import StoreError
from .base import Store

type Durability = Literal["full", "process"]

MEMORY = ":memory:"

# Taken for a path, one of these would become a file's name, or show its password in a message.
_MEANT_FOR_A_SERVER = re.compile(
    r"://|(^|[\s;?&])(host|dbname|password)\s*=|(^|//)[^/]*:.*@|postgres(ql)?:/", re.IGNORECASE
)


def make_store(db: str | os.PathLike[str], durability: Durability) -> Store:
    """A store that has done no I/O yet."""
    if not isinstance(db, str | os.PathLike) or not os.fspath(db).strip():
        raise TypeError('db is a file path, ":memory:" or a postgresql:// URL, such as "jobs.db"')
    location = os.fspath(db).strip()
    if url := re.fullmatch(r"([a-zA-Z][\w.-]+)(?:\+\w+)?:[/\\](/?)(.*)", location, re.DOTALL):
        scheme, rest = url[1].lower(), url[3]
        if not url[2]:
            raise StoreError(f"a URL starts with {scheme}://, with both slashes; a Path drops one")
        if scheme in ("postgres", "postgresql"):
            return _postgres(f"postgresql://{rest}", durability)
        if scheme != "sqlite":
            raise StoreError(
                f"asyncjobs has no store for {scheme}://; give a file path, "
                '":memory:", or a sqlite:/// or postgresql:// URL'
            )
        if not rest.startswith("/") and rest != MEMORY:
            raise StoreError("write sqlite:///jobs.db, with three slashes, or just the path")
        location = unquote(rest.removeprefix("/").partition("?")[0])
    elif _MEANT_FOR_A_SERVER.search(os.path.splitdrive(location)[1]):
        raise StoreError("give PostgreSQL's address as a URL: postgresql://user:secret@host/name")

    from .sqlite.store import SqliteStore

    return SqliteStore(None if location == MEMORY else Path(location).expanduser(), durability)


def _postgres(url: str, durability: Durability) -> Store:
    try:
        from .postgres.store import PostgresStore
    except ModuleNotFoundError as error:
        if error.name != "asyncpg":
            raise
        raise StoreError(
            "PostgreSQL needs the `postgres` extra of asyncjobs-runtime: pip install asyncpg"
        ) from None
    return PostgresStore(url, durability)
