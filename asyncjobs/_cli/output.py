"""Printing. Whatever may hold users' text becomes a `Text` through `text`, so it is never markup,
and a terminal never acts on it."""

import json
import shutil
import sys
from collections.abc import AsyncIterable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import msgspec
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from .._base.masking import masked
from .._base.snapshot import Snapshot
from .._base.text import printable
from .._script.display import STATUS_STYLES
from .embedding import as_invoked

NO_WORKER = "No worker is running. Start one: asyncjobs work APP"

_UNBOUNDED = 100_000  # a pipe gets whole lines, for grep and cut


def console() -> Console:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _UNBOUNDED
    return Console(markup=False, emoji=False, highlight=False, width=width)


def text(value: object, style: str = "") -> Text:
    return Text(printable(str(value)), style)


def hint(message: str, style: str = "") -> Text:
    """Our own text, which suggests a command."""
    return text(as_invoked(message), style)


def say(message: str, style: str = "") -> None:
    console().print(text(message, style), soft_wrap=True)


def draw(*parts: RenderableType) -> None:
    """Print without the spaces that pad a table's last column."""
    out = console()
    with out.capture() as captured:
        for part in parts:
            out.print(part)
    print("\n".join(line.rstrip() for line in captured.get().split("\n")), end="", flush=True)


def print_json(value: object, *, one_line: bool = False) -> None:
    # The standard encoder, as it writes every control and non-ASCII character as an escape.
    indent = 2 if sys.stdout.isatty() and not one_line else None
    print(json.dumps(msgspec.to_builtins(value), indent=indent), flush=True)


async def print_json_array(values: AsyncIterable[object]) -> None:
    """Item by item, so that a long one is never in memory."""
    indent, separator = 2 if sys.stdout.isatty() else None, "["
    async for value in values:
        print(separator, json.dumps(msgspec.to_builtins(value), indent=indent), sep="", end="")
        separator = ", "
    print("[]" if separator == "[" else "]", flush=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """Numbers go to the right. On a narrow terminal, only columns whose heading ends in * fold."""
    rows = list(rows)
    made = Table(box=None, pad_edge=False, header_style="dim")
    for index, heading in enumerate(headings):
        is_number = bool(rows) and isinstance(rows[0][index], int)
        made.add_column(
            heading.rstrip("*"),
            justify="right" if is_number else "left",
            no_wrap=not heading.endswith("*"),
            overflow="fold",
        )
    for row in rows:
        made.add_row(*map(_cell, row))
    return made


def _cell(value: object) -> Text:
    if isinstance(value, Text):
        return value
    return text(f"{value:,}" if isinstance(value, int) else value)


def status_text(status: str) -> Text:
    return text(status, STATUS_STYLES.get(status, ""))


def local_time(moment: datetime | None) -> str:
    return "" if moment is None else f"{moment.astimezone():%Y-%m-%d %H:%M:%S}"


def masked_dict(snapshot: Snapshot) -> dict[str, Any]:
    """`to_dict` of one whose texts are masked already, with its arguments masked too."""
    return replace(snapshot, args=None).to_dict() | {"args": masked(snapshot.args)}


def mention_more(found: int, limit: int, which: str = "newest") -> None:
    if found > limit:
        say(f"These are the {which} {limit:,}; --limit shows more.", "dim")
