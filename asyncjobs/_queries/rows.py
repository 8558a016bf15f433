"""Nodes as rows of `asyncjobs_nodes`: reading them."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from .._base.errors import StoreError
from .._base.snapshot import Failure
from .._base.text import printable, storable
from .._rules.node import ENDED, STAGED, Node
from .._rules.spec import Spec
from .._rules.state import KINDS, Dispatched
from .._stores.base import Tx
from .._stores.sql import BYTE_LENGTH, first_rows, texts

LOADED = Node.__struct_fields__[: Node.__struct_fields__.index("spec") + 1]
COLUMNS = ", ".join(f"n.{name}" for name in LOADED)
WITH_ARGS = f"{COLUMNS}, n.args"
"""For nodes that may be claimed. Large arguments are NULL here, and in a table of their own, since
SQLite writes all of a row again at each change."""

LINE_ORDER = "priority DESC, tenant DESC, id"
"""Work without a tenant comes last, so the head of a line tells whether any tenant waits."""

SMALL = 8192  # short enough to read in bulk
SMALL_RESULT = f"CASE WHEN {BYTE_LENGTH}(n.result) <= {SMALL} THEN n.result END"

# Each has an index. Leaving running jobs out of the first saves a tenth of a job's cost.
UNCLAIMED_ROOT = "parent IS NULL AND worker IS NULL"
CLAIMED_ROOT = "root IS NULL AND worker IS NOT NULL"
FAILING_KINDS = "kind IN ('job', 'workflow', 'wait')"  # those that can fail by themselves
FAILED_WORK = f"status = 'failed' AND {FAILING_KINDS}"

_LARGE = {"args": "coalesce(n.args, (SELECT args FROM asyncjobs_arguments WHERE node = $1))"}
_DECODERS = {kind: msgspec.json.Decoder(state).decode for kind, state in KINDS.items()}


class NewerFormat(StoreError):
    """The store holds something that only a later version of asyncjobs understands."""

    def __init__(self, what: str) -> None:
        super().__init__(
            printable(f"{what}, which a newer asyncjobs wrote: upgrade asyncjobs here")
        )


@lru_cache(maxsize=2048)
def decode_spec(text: str) -> Spec:
    return msgspec.json.decode(text, type=Spec)


def from_row(row: Sequence[Any]) -> Node:
    node = Node(*row)
    node.row = row
    node.state = _DECODERS[node.kind](node.state)  # type: ignore[arg-type]
    node.spec = decode_spec(node.spec)
    return node


def as_broken(node: Node, cause: str, now: int) -> Node:
    """Make a node show as failed, whatever its `state` and `spec` hold."""
    message = f"its stored rows cannot be used ({cause}); delete it, and dispatch it anew"
    error = Failure("BrokenPlan", storable(message, 8000), job=node.name)
    node.kind = node.kind if node.kind in KINDS else "job"
    node.state = KINDS[node.kind](outcome="failed", error=error, failed=1)
    node.state.dispatched, node.spec = Dispatched(broken=True), Spec()
    if node.stage < STAGED:
        node.stage, node.status, node.finished_at = ENDED, "failed", node.finished_at or now
    node.line = node.due = node.worker = node.unique_key = None
    return node


async def read_large(column: str, id: int, token: int, tx: Tx) -> str | None:
    sql = f"SELECT {_LARGE.get(column, column)} FROM asyncjobs_nodes n WHERE id = $1 AND token = $2"
    value: str | None = await tx.value(sql, id, token)
    return value


async def heads(
    tx: Tx, counts: Mapping[str, int], columns: str, lock: str = ""
) -> list[Sequence[Any]]:
    """The first nodes of several lines: of each, as many as `counts` says, in no order."""
    by_count: dict[int, list[str]] = {}
    for line, count in counts.items():
        by_count.setdefault(count, []).append(line)
    rows: list[Sequence[Any]] = []
    groups, sql = list(by_count.items()), _heads_sql(columns, lock)
    for start in range(0, len(groups), 8):
        for found in await tx.gather(*[(sql, names, n) for n, names in groups[start : start + 8]]):
            rows += found
    return rows


@lru_cache
def _heads_sql(columns: str, lock: str) -> str:
    first = f"line = w.value ORDER BY {LINE_ORDER} LIMIT $2"
    return f"SELECT {columns} FROM {texts(1)} {first_rows('asyncjobs_nodes', 'n', first, lock)}"
