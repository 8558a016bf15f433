"""Nodes as rows of `asyncjobs_nodes`: writing what is new, and what has changed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import compress, islice
from operator import ne
from typing import Any

import msgspec
from msgspec.structs import astuple

from .._queries.rows import LOADED, SMALL
from .._rules.node import Node
from .._rules.spec import Spec
from .._rules.state import State
from .._rules.tree import Past
from .._stores.base import Tx
from .._stores.bulk import columns_of
from .._stores.sql import among

MOST_BYTES = 8 * 1024 * 1024
"""What a transaction or a statement takes on before it is full. One item may be larger."""

_KEPT_ATTEMPTS = 100
_STATE = LOADED.index("state")
_INSERTED = (*LOADED, "args", "result")
_CHANGEABLE = _STATE + 1
_encoder = msgspec.json.Encoder()


async def insert_nodes(tx: Tx, nodes: Sequence[Node]) -> None:
    values, nothing = zip(*map(astuple, nodes), strict=True), (None,) * len(nodes)
    columns: dict[str, Sequence[Any]] = {
        name: column for name, column in zip(_INSERTED, values, strict=False) if column != nothing
    }
    columns["state"] = _encode_each(columns["state"])
    if any(tenants := [spec.tenant for spec in columns["spec"]]):
        columns["tenant"] = tenants
    columns["spec"] = list(map(_encode_spec, columns["spec"]))
    if max(map(len, filter(None, columns.get("args", ()))), default=0) > SMALL:
        await _set_large_arguments_aside(tx, nodes)
        columns["args"] = [node.args for node in nodes]
    await tx.insert("asyncjobs_nodes", columns)


async def update_nodes(tx: Tx, nodes: Iterable[Node]) -> None:
    """One statement for each kind of change, with only the columns that differ from the rows."""
    kinds: dict[tuple[int, bool, bool], list[Node]] = defaultdict(list)
    for node in nodes:
        kind = node.stage, node.result is not None, node.checkpoint is not None
        kinds[kind].append(node)
    for group in kinds.values():
        if columns := _changed_columns(group):
            await tx.update("asyncjobs_nodes", [node.id for node in group], columns)


async def rewrite_arguments(tx: Tx, nodes: Sequence[Node]) -> None:
    """Only debouncing changes them."""
    ids = [node.id for node in nodes]
    await tx.execute(f"DELETE FROM asyncjobs_arguments WHERE node {among(1)}", ids)
    await _set_large_arguments_aside(tx, nodes)
    await tx.update("asyncjobs_nodes", ids, {"args": [node.args for node in nodes]})


async def rewrite_specs(tx: Tx, specs: Mapping[int, Spec]) -> None:
    await tx.update("asyncjobs_nodes", [*specs], {"spec": [*map(_encode_spec, specs.values())]})


async def insert_history(tx: Tx, entries: Sequence[tuple[Node, Past]]) -> None:
    attempts = [past.attempt * (past.kind == "attempt") for _, past in entries]
    columns: dict[str, Sequence[Any]] = {
        "node": [node.id for node, _ in entries],
        "parent": [node.parent for node, _ in entries],
        "parent_run": [past.parent_run for _, past in entries],
        "finished_at": [past.finished_at for _, past in entries],
        "attempt": attempts,
        "record": [_encoder.encode(past).decode() for _, past in entries],
    }
    await tx.insert("asyncjobs_history", columns)
    for (node, _), attempt in zip(entries, attempts, strict=True):
        if attempt > _KEPT_ATTEMPTS:  # a job may snooze for ever
            await tx.execute(
                "DELETE FROM asyncjobs_history WHERE node = $1 AND attempt = $2",
                node.id,
                attempt - _KEPT_ATTEMPTS,
            )


async def insert_output(tx: Tx, entries: Sequence[tuple[int, Node, int, str]]) -> None:
    rows = [(n.root or n.id, at, n.id, n.token, attempt, data) for at, n, attempt, data in entries]
    names = "root", "position", "job", "token", "attempt", "data"
    await tx.insert("asyncjobs_output", columns_of(names, rows))


async def _set_large_arguments_aside(tx: Tx, nodes: Sequence[Node]) -> None:
    large = [node for node in nodes if len(node.args or "") > SMALL]
    ids, texts, size = [], [], 0
    for node in large:
        ids.append(node.id)
        texts.append(node.args)
        size, node.args = size + len(node.args or ""), None
        if size >= MOST_BYTES or node is large[-1]:
            await tx.insert("asyncjobs_arguments", {"node": ids, "args": texts})
            ids, texts, size = [], [], 0


def _changed_columns(nodes: Sequence[Node]) -> dict[str, Sequence[Any]]:
    """Either all the nodes have a new result or none has, and likewise a checkpoint."""
    new: list[Any] = [*_columns(map(astuple, nodes), _CHANGEABLE)]
    new[_STATE] = _encode_each(new[_STATE])
    old = _columns([node.row for node in nodes], _CHANGEABLE)
    columns = dict(compress(zip(LOADED, new, strict=False), map(ne, new, old, strict=True)))
    if nodes[0].result is not None:
        columns["result"] = [node.result for node in nodes]
    if nodes[0].checkpoint is not None:
        columns["checkpoint"] = [node.checkpoint for node in nodes]
    return columns


def _columns(rows: Iterable[Sequence[Any]], count: int) -> Iterator[tuple[Any, ...]]:
    return islice(zip(*rows, strict=False), count)


@lru_cache(maxsize=512)
def _encode_spec(spec: Spec) -> str:
    return _encoder.encode(spec).decode()


def _encode_each(states: Sequence[State]) -> tuple[str, ...]:
    return tuple(_encoder.encode_lines(states).decode().split("\n")[:-1])
