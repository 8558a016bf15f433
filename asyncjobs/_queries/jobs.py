"""Choosing jobs, wherever they are in a plan: for `find_jobs`, and for the lists of jobs.

No index serves only this, as each would cost every job. A step takes its rows from an index that
workers use, if that holds few enough, and otherwise from the table, newest first.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, Final, Literal, NamedTuple, get_args

import msgspec

from .._base.masking import MASK, masked
from .._base.snapshot import Failure
from .._base.time import instant, micros
from .._rules import lines
from .._rules.ids import Ref
from .._rules.node import CLAIMED, CLOSING, DORMANT, ENDED, OPEN, WITH_ALLOWED_FAILURES, Node
from .._rules.runs import is_unreached
from .._rules.state import KINDS
from .._rules.views import status_of
from .._stores.base import Tx
from .._stores.sql import either, lookup
from .counts import state_in
from .loading import Loader
from .rows import FAILED_WORK, read_large
from .secrets import masked_errors
from .selection import Step, Where, Window
from .snapshots import arguments, is_failed_job

type JobState = Literal[
    "ready",
    "scheduled",
    "retrying",
    "blocked",
    "waiting",
    "upcoming",
    "running",
    "continuing",
    "failed",
    "completed",
    "cancelled",
]
STATES: Final[tuple[JobState, ...]] = get_args(JobState.__value__)

type Moment = datetime | float
"""An instant, or so many seconds ago."""

_FEW = 10_000  # ids, which are sorted at each step
_LEAST_CANDIDATES = 100
_LARGE_BYTES_A_STEP = 1_000_000

_NODES = "SELECT id FROM asyncjobs_nodes"
_CLAIMED = "n.worker IS NOT NULL"
# The lines that hold a state, from one prefix to before another.
_LINES = {
    "ready": [(prefix, chr(ord(prefix) + 1)) for prefix in "qrst"],
    "scheduled": [(lines.DELAYED, "e")],
    "retrying": [(lines.BACKOFF, "c")],
    "blocked": [("e", lines.SIGNAL), ("n", lines.ADMITTED)],
    "waiting": [(lines.SIGNAL, "n")],
}
# What is true of every row in a state. `state_of` has the last word, as a row may lag.
_HINTS = {
    state: " OR ".join(f"n.line >= '{low}' AND n.line < '{high}'" for low, high in ranges)
    for state, ranges in _LINES.items()
} | {
    "upcoming": f"n.stage = {DORMANT} OR n.status IN ('failed', 'cancelled')",
    "running": _CLAIMED,
    "continuing": f"n.stage IN ({OPEN}, {CLOSING})",
    "failed": "n.status = 'failed'",
    "completed": f"n.status IN ('completed', '{WITH_ALLOWED_FAILURES}')",
    "cancelled": f"n.stage = {DORMANT} OR n.status = 'cancelled'",
}
_WORD_WITH_A_DIGIT = re.compile(r"(?<![\w.-])[\w.-]*\d[\w.-]*")


class JobSelection(NamedTuple):
    states: Sequence[str] = ()
    names: Sequence[str] = ()
    typed_name: str | None = None
    queue: str | None = None
    tenant: str | None = None
    tag: str | None = None
    """Of the dispatched plan."""
    within: Ref | None = None
    search: str | None = None
    """In lower case, as is `error`."""
    error: str | None = None
    since: Moment | None = None
    until: Moment | None = None
    as_of: int | None = None
    """What "ago" counts from, if not from now."""

    async def step(self, tree: Loader, window: Window) -> Step:
        """The newest of those in a window."""
        where = self._where(tree.now)
        # In a CASE, the tests cannot draw the planner away from the primary key.
        where.tests = [f"CASE WHEN {where} THEN 1 ELSE 0 END = 1"]
        floor = await self._confine(where, window, tree.tx)
        most = max(window.most, _LEAST_CANDIDATES)
        sql = f"{_NODES} n WHERE {where} ORDER BY id DESC LIMIT {where.bind(most)}"
        ids = [id for (id,) in await tree.tx.rows(sql, *where.params)]
        floor = ids[-1] if len(ids) == most else floor
        found = list(filter(self._admits, await tree.load(ids)))
        if self.error is not None:
            errors = await masked_errors(tree, [(job, job.state.error) for job in found])
            found = [job for job, e in zip(found, errors, strict=True) if _tells(e, self.error)]
        if self.search is not None:
            found, floor = await _with_text(self.search, Step(found, floor), tree.tx)
        if len(found) > window.most:
            return Step(found[: window.most], found[window.most - 1].id)
        return Step(found, floor)

    def _where(self, now: int) -> Where:
        where = Where()
        kinds = ", ".join(f"'{kind}'" for kind, state in KINDS.items() if state.has_function)
        where.add(f"(n.kind IN ({kinds}) OR {_HINTS['waiting']})")
        where.add(f"(n.position >= 0 OR n.stage <> {DORMANT})")  # a callback may never be called
        if self.states:
            where.add(f"({' OR '.join(_HINTS[state] for state in self.states)})")
        where.add_one_of("n.name", self.names)
        where.add_typed_name(self.typed_name)
        where.add("n.queue = {}", self.queue)
        where.add("n.tenant = {}", self.tenant)
        for test, moment in (">=", self.since), ("<=", self.until):
            where.add(f"{LAST_CHANGE} {test} {{}}", _instant(moment, self.as_of or now))
        # A node that has not been reached has no `root`.
        is_under = "(n.parent IS NOT NULL AND n.root IS NULL OR coalesce(n.root, n.id) {})"
        where.add(is_under.format("= {}"), self.within and self.within.root)
        where.add(is_under.format("IN (SELECT node FROM asyncjobs_tags WHERE tag = {})"), self.tag)
        if self.error is not None:
            where.add("n.state LIKE '%\"error\":%'")
        for forms in _telltales(self.search or ""):
            has_one = " OR ".join([_ARGS_HOLD] * len(forms))
            where.add(f"(n.args IS NULL OR {has_one})", *forms)
        return where

    def _admits(self, job: Node) -> bool:
        state = state_of(job)
        return (
            (not self.states or state in self.states)
            # A job whose returned plan failed would repeat that plan's failure.
            and (state != "failed" or not self.states or is_failed_job(job))
            and (self.tag is None or self.tag in job.top.spec.tags)
            and (self.within is None or any(each.id == self.within.id for each in job.path()))
        )

    async def _confine(self, where: Where, window: Window, tx: Tx) -> int:
        """Narrow a query to the window. Returns its lowest id, or 0 if none lies below it."""
        for sql, params in self._indexed():
            few = f"FROM ({sql} LIMIT {_FEW}) s"
            if await tx.value(f"SELECT count(*) {few}", *params) < _FEW:
                last = len(params)
                rows = await tx.rows(
                    f"SELECT id {few} WHERE id < ${last + 1} ORDER BY id DESC LIMIT ${last + 2}",
                    *(*params, window.before, window.width),
                )
                where.add_one_of("n.id", [id for (id,) in rows] or [0])
                return rows[-1][0] if len(rows) == window.width else 0
        sql = f"{_NODES} WHERE id < $1 ORDER BY id DESC LIMIT 1 OFFSET $2"
        floor: int = await tx.value(sql, window.before, window.width) or 0
        where.add("n.id < {} AND n.id >= {}", window.before, floor)
        return floor

    def _indexed(self) -> Iterator[tuple[str, list[Any]]]:
        """Queries on an index, each for ids among which all the matches are."""
        if self.states and {*self.states} <= {*_LINES, "running", "failed"}:
            where, parts = Where(), []
            for state in self.states:
                ranges = [self._of_queue(*each) for each in _LINES.get(state, ())]
                parts += [f"line >= {where.bind(a)} AND line < {where.bind(b)}" for a, b in ranges]
                parts += {"running": [_CLAIMED], "failed": [FAILED_WORK]}.get(state, [])
            yield " UNION ALL ".join(f"{_NODES} n WHERE {part}" for part in parts), where.params
        if self.within is not None:
            if list(self.states) == ["failed"]:
                below = f"{_NODES} WHERE root = $1 AND {FAILED_WORK}"
                yield f"{below} UNION ALL {_NODES} WHERE id = $1", [self.within.root]
            yield _at_or_below(f"{_NODES} WHERE id = $1"), [self.within.id]
        if self.tag is not None:
            yield _at_or_below("SELECT node FROM asyncjobs_tags WHERE tag = $1"), [self.tag]

    def _of_queue(self, low: str, high: str) -> tuple[str, str]:
        if self.queue is None or state_in(low) in ("blocked", "waiting"):
            return low, high
        first = lines.job_line(low, self.queue, "")
        return first, first[:-1] + chr(ord(first[-1]) + 1)


LAST_CHANGE: Final = "coalesce(n.finished_at, n.started_at, n.created_at)"
_ARGS_HOLD = either(sqlite="instr", postgres="strpos") + "(lower(n.args), {}) > 0"


def last_change(node: Node) -> int:
    """`LAST_CHANGE`: when it ended, or else last started, or else was dispatched."""
    return node.finished_at or node.started_at or node.created_at


def state_of(job: Node) -> str:
    """One of `STATES`. By its line first, as that is how `stats` counts."""
    if job.line is not None:
        return state_in(job.line).replace("parked", "blocked")
    if job.stage == CLAIMED:
        return "running"
    if job.stage == ENDED and not is_unreached(job):
        return status_of(job)
    if is_unreached(job):
        return "cancelled" if status_of(job) == "cancelled" else "upcoming"
    return "continuing"


def error_pattern(error: Failure) -> str:
    """What the errors of one cause have in common: the first line, without numbers and ids."""
    message = error.message.partition("\n")[0][:200]
    return f"{error.type}: {_WORD_WITH_A_DIGIT.sub('#', message)}".rstrip().removesuffix(":")


def _tells(error: Failure | None, text: str) -> bool:
    return error is not None and (
        text in str(error).lower() or text == error_pattern(error).lower()
    )


def _instant(moment: Moment | None, now: int) -> int | None:
    if isinstance(moment, datetime):
        return instant(moment, "a time")
    return None if moment is None else now - micros(moment)


def _at_or_below(tops: str) -> str:
    children = lookup("asyncjobs_nodes", "c", "c.parent = b.id")
    walk = f"WITH RECURSIVE below(id) AS ({tops} UNION ALL SELECT c.id FROM below b {children})"
    return f"{walk} SELECT id FROM below"


def _telltales(text: str) -> list[tuple[str, ...]]:
    """Pieces that JSON with this text has, each in some form, once its ASCII is in lower case."""
    runs = re.findall(r"[ !#-\[\]-~]+", text)
    letters = [char for char in dict.fromkeys(text) if not char.isascii() and char.isalnum()]
    longest = [(max(runs, key=len),)] if runs else []
    return [*longest, *[(char, char.upper()) for char in letters[:4]]]


async def _with_text(text: str, step: Step, tx: Tx) -> Step:
    """It ends the step early if it has had to read a lot."""
    small, found, room = await arguments(tx, step.nodes), [], _LARGE_BYTES_A_STEP
    for job in step.nodes:
        args = small.get(job.id)
        if args is None and job.state.has_function:
            stored = await read_large("args", job.id, job.token, tx) or "{}"
            room -= len(stored)
            args = msgspec.json.decode(stored)
        if _holds(args, text) and _holds(masked(args), text):
            found.append(job)
        if room < 0:
            return Step(found, job.id)
    return Step(found, step.before)


def _holds(value: Any, text: str) -> bool:
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return any(_holds(part, text) for part in parts)
    return value not in (None, MASK) and text in str(value).lower()
