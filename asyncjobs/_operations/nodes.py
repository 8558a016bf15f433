"""Nodes as rows: reading them, and writing what has changed."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import compress
from operator import attrgetter, ne
from typing import Any

import msgspec
from msgspec.structs import astuple

from .._rules.node import Node, State
from .._rules.spec import PLAIN, Spec
from .._stores.base import Tx
from .._stores.bulk import Columns

_FIELDS = Node.__struct_fields__
_STATE = _FIELDS.index("state")
_changeable = attrgetter(*_FIELDS[: _STATE + 1])
_LOADED = _FIELDS[: _FIELDS.index("spec") + 1]
_INSERTED = (*_LOADED, "args")

COLUMNS = ", ".join(f"n.{name}" for name in _LOADED)

# Each has an index. Leaving running jobs out of the first saves a tenth of a job's cost.
UNCLAIMED_ROOT = "parent IS NULL AND worker IS NULL"
CLAIMED_ROOT = "root IS NULL AND worker IS NOT NULL"

_encoder = msgspec.json.Encoder()
decode_state = msgspec.json.Decoder(State).decode

_MOST_LINES = 32

Copy = tuple[int, int, str | None]
"""An id, a token and arguments."""


_SMALL = 8192  # short enough to read in bulk

SMALL_RESULT = f"CASE WHEN octet_length(n.result) <= {_SMALL} THEN n.result END"

WITH_ARGS = f"{COLUMNS}, n.args"
"""For nodes that may be claimed. Large arguments are NULL here, and in a table of their own, since
SQLite writes all of a row again at each change."""

_LARGE = {"args": "coalesce(n.args, (SELECT args FROM asyncjobs_arguments WHERE node = $1))"}


async def read_large(tx: Tx, column: str, id: int) -> str | None:
    sql = f"SELECT {_LARGE.get(column, column)} FROM asyncjobs_nodes n WHERE id = $1"
    value: str | None = await tx.value(sql, id)
    return value


@lru_cache(maxsize=512)
def decode_spec(text: str) -> Spec:
    return PLAIN if text == "{}" else msgspec.json.decode(text, type=Spec)


@lru_cache(maxsize=512)
def _encode_spec(spec: Spec) -> str:
    return _encoder.encode(spec).decode()


def from_row(row: Sequence[Any]) -> Node:
    node = Node(*row)
    node.row = row
    node.state = decode_state(node.state)  # type: ignore[arg-type]
    node.spec = decode_spec(node.spec)
    return node


async def heads(
    tx: Tx, counts: Mapping[str, int], columns: str, lock: str = ""
) -> list[Sequence[Any]]:
    """The first nodes of several lines: of each, as many as `counts` says."""
    params = [value for line_and_count in counts.items() for value in line_and_count]
    rows: list[Sequence[Any]] = []
    for start in range(0, len(params), 2 * _MOST_LINES):
        some = params[start : start + 2 * _MOST_LINES]
        rows += await tx.rows(_heads_sql(len(some) // 2, columns, lock), *some)
    return rows


@lru_cache(maxsize=256)
def _heads_sql(lines: int, columns: str, lock: str) -> str:
    each = [
        f"SELECT {columns} FROM asyncjobs_nodes n WHERE line = ${2 * index + 1}"
        f" ORDER BY priority DESC, id LIMIT ${2 * index + 2}{lock}"
        for index in range(lines)
    ]
    return each[0] if lines == 1 else " UNION ALL ".join(f"SELECT * FROM ({q}) h" for q in each)


async def insert_nodes(tx: Tx, nodes: Sequence[Node], copies: Mapping[int, list[Copy]]) -> None:
    """`copies` has, by the id of one of the nodes, further rows that are otherwise like it."""
    values = zip(*map(astuple, nodes), strict=True)
    columns: dict[str, Sequence[Any]] = {
        name: column
        for name, column in zip(_INSERTED, values, strict=False)
        if column[0] is not None or column.count(None) < len(nodes)
    }
    columns["state"] = _encode_each(columns["state"])
    columns["spec"] = ["{}" if spec is PLAIN else _encode_spec(spec) for spec in columns["spec"]]
    if copies:
        columns = _with_copies(columns, copies)
    if max(map(len, filter(None, columns.get("args", ()))), default=0) > _SMALL:
        columns["args"] = await _set_large_aside(tx, columns["id"], columns["args"])
    await tx.insert("asyncjobs_nodes", columns)


async def _set_large_aside(
    tx: Tx, ids: Sequence[int], args: Sequence[str | None]
) -> list[str | None]:
    large = {id: text for id, text in zip(ids, args, strict=True) if text and len(text) > _SMALL}
    await tx.insert("asyncjobs_arguments", {"node": [*large], "args": [*large.values()]})
    return [None if id in large else text for id, text in zip(ids, args, strict=True)]


def _with_copies(columns: Columns, copies: Mapping[int, list[Copy]]) -> dict[str, Sequence[Any]]:
    grown = {name: list(column) for name, column in columns.items()}
    for index, id in enumerate(columns["id"]):
        if rows := copies.get(id):
            own = dict(zip(("id", "token", "args"), zip(*rows, strict=True), strict=True))
            for name, column in grown.items():
                column += own.get(name) or [column[index]] * len(rows)
    return {**grown}


async def update_nodes(tx: Tx, nodes: Iterable[Node]) -> None:
    """One statement for each kind of change, with only the columns that differ from the rows."""
    kinds: dict[tuple[int, bool, bool], list[Node]] = {}
    for node in nodes:
        kind = node.stage, node.result is not None, node.checkpoint is not None
        kinds.setdefault(kind, []).append(node)
    for group in kinds.values():
        if columns := changed_columns(group):
            await tx.update("asyncjobs_nodes", [node.id for node in group], columns)


def changed_columns(nodes: Sequence[Node]) -> dict[str, Sequence[Any]]:
    """Either all the nodes have a new result or none has, and likewise a checkpoint."""
    new = list(zip(*map(_changeable, nodes), strict=True))
    new[_STATE] = _encode_each(new[_STATE])
    changed = map(ne, new, zip(*[node.row for node in nodes], strict=True))
    columns: dict[str, Sequence[Any]] = dict(compress(zip(_FIELDS, new, strict=False), changed))
    if nodes[0].result is not None:
        columns["result"] = [node.result for node in nodes]
    if nodes[0].checkpoint is not None:
        columns["checkpoint"] = [node.checkpoint for node in nodes]
    return columns


def stored_columns(node: Node, names: Iterable[str]) -> dict[str, Any]:
    """What the node's row held when it was loaded."""
    return {name: node.row[_FIELDS.index(name)] for name in names}


def _encode_each(states: Sequence[State]) -> tuple[str, ...]:
    return tuple(_encoder.encode_lines(states).decode().split("\n")[:-1])
