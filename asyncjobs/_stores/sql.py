"""SQL whose wording differs between the stores."""

import re
from functools import lru_cache

_OPEN, _OR, _CLOSE = "\x02", "\x1f", "\x03"
_WORDING = f"([^{_OPEN}{_OR}{_CLOSE}]*)"
_INNERMOST = re.compile(f"{_OPEN}{_WORDING}{_OR}{_WORDING}{_CLOSE}")


def either(*, sqlite: str, postgres: str) -> str:
    """A fragment with both wordings, of which each store picks its own. It may be nested."""
    return f"{_OPEN}{sqlite}{_OR}{postgres}{_CLOSE}"


@lru_cache(maxsize=1024)
def for_sqlite(sql: str) -> str:
    return re.sub(r"\$(\d+)", r"?\1", _pick(sql, r"\1"))


@lru_cache(maxsize=1024)
def for_postgres(sql: str) -> str:
    return _pick(sql, r"\2")


def _pick(sql: str, side: str) -> str:
    found = 1
    while found:
        sql, found = _INNERMOST.subn(side, sql)
    return sql
