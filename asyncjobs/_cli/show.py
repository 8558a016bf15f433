"""`show`: one plan as a tree, with its history and tracebacks."""

import math
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from .._admin.filters import by_id_or_key
from .._admin.formats import (
    as_json,
    call,
    custom_exit,
    entry_title,
    percent,
    relative,
    share_done,
    shortened,
    span,
    waiting,
)
from .._admin.outline import Branch, Outline, outline
from .._base.masking import masked
from .._base.snapshot import HistoryEntry, Snapshot
from .._base.text import printable
from .._queries.waits import Wait
from .._runtime.runtime import Runtime
from .database import with_client
from .output import console, draw, local_time, masked_dict, print_json, status_text, table, text

_LONGEST_ARGUMENT = 2000
_LONGEST_NOTE = 100
_HISTORY = 250


def show(
    db: str | None, id: str, start: int, history_start: int, limit: int, in_json: bool
) -> None:
    async def read(runtime: Runtime) -> Outline:
        paging = {"start": start, "limit": limit, "history_start": history_start}
        handle = await by_id_or_key(runtime, id)
        return await outline(handle, **paging, history_limit=_HISTORY, value_bytes=math.inf)

    found = with_client(db, read)
    if in_json:
        whole = {
            "previous": masked(found.previous),
            "result": masked(found.result),
            "output": found.output,
            "worker": found.worker,
            "steps_to_come": found.steps_to_come,
            "history": found.history,
            "has_more_history": found.has_more_history,
            "failures": [masked_dict(job) for job in found.failures],
        }
        print_json(_branch_dict(found) | whole)
        return
    draw(*_picture(found))
    for job in found.failures:
        if job.error is not None:
            draw("", Text.assemble(text(f"{job.name} failed", "bold red"), (f"  {job.id}", "dim")))
            trace = printable(job.error.traceback.rstrip() or str(job.error), multiline=True)
            console().print(Text(trace), soft_wrap=True)
    if (more := found.snapshot.failed - len(found.failures)) > 0:
        draw("", text(f"{more:,} more failed: jobs --state failed --plan {id}", "dim"))


def _branch_dict(branch: Branch) -> dict[str, Any]:
    return masked_dict(branch.snapshot) | {
        "role": branch.role,
        "waits_for": branch.wait,
        "members": [_branch_dict(member) for member in branch.members],
        "more_members": branch.more,
        "callbacks": [_branch_dict(callback) for callback in branch.callbacks],
    }


def _picture(found: Outline) -> Iterator[RenderableType]:
    plan = found.snapshot
    yield Text.assemble(text(plan.name, "bold"), "  ", status_text(plan.status))
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="dim", no_wrap=True)
    facts.add_column(overflow="fold")
    for name, value in _facts(found).items():
        if value:
            facts.add_row(name, text(value))
    yield facts
    if found.members or found.callbacks:
        yield from ("", _grow(Tree(_label(found), guide_style="dim"), found, found.start))
    if found.output:
        values = [
            (e.position, shortened(as_json(e.value, None), _LONGEST_ARGUMENT)) for e in found.output
        ]
        title = "Latest output" if found.earlier_output else "Output"
        yield from ("", text(title, "bold"), table(["#", "VALUE*"], values))
    if found.history_start or any(entry.status != "pending" for entry in found.history):
        headings = ["STARTED", "WHAT*", "STATUS", "WAITED", "TOOK", "WORKER*", "NOTE*"]
        rows = [_history_row(entry, plan) for entry in found.history]
        yield from ("", text("History", "bold"), table(headings, rows))
    if found.has_more_history:
        rest = found.history_start + len(found.history)
        yield text(f"and more: show {plan.id} --history-start {rest}", "dim")


def _facts(found: Outline) -> dict[str, str | None]:
    plan = found.snapshot
    share = share_done(plan, len(found.steps_to_come))
    is_completed = plan.status == "completed"
    return {
        "ID": plan.id,
        "Part of": " > ".join(f"{each.name} ({each.id})" for each in found.ancestors),
        "Kind": plan.kind,
        "Arguments": call(plan.args, _LONGEST_ARGUMENT),
        "Previous": call(found.previous, _LONGEST_ARGUMENT),
        "Result": shortened(as_json(found.result, None), _LONGEST_ARGUMENT) * is_completed,
        "Waits for": None if found.wait is None else _waiting_on(found.wait),
        "Queue": plan.queue,
        "Tenant": plan.tenant,
        "Worker": found.worker,
        "Key": plan.key,
        "Tags": ", ".join(plan.tags),
        "Step": plan.step,
        "To come": ", ".join(found.steps_to_come),
        "Jobs": _counts(plan) if plan.total != 1 else None,
        "Progress": percent(share) if share and not is_completed else None,
        "Message": None if found.wait and plan.kind != "job" else plan.message,
        "Exit status": custom_exit(plan.exit_status),
        "Error": None if plan.error is None else shortened(str(plan.error), _LONGEST_ARGUMENT),
        "Created": _when(plan.created_at),
        "Started": _when(plan.started_at),
        "Finished": _when(plan.finished_at),
    }


def _grow(tree: Tree, branch: Branch, skipped: int = 0) -> Tree:
    if skipped:
        tree.add(text(f"{skipped:,} earlier", "dim"))
    for member in branch.members:
        _grow(tree.add(_label(member)), member)
    if branch.more:
        start = skipped + len(branch.members)
        hint = f"and {branch.more:,} more: show {branch.snapshot.id} --start {start}"
        tree.add(text(hint, "dim"))
    for callback in branch.callbacks:
        _grow(tree.add(_label(callback)), callback)
    return tree


def _label(branch: Branch) -> Text:
    plan = branch.snapshot
    is_busy, share = plan.status == "running", share_done(plan)
    wait = None if branch.wait is None or branch.wait.holders else branch.wait
    parts = [
        text(f"{branch.role or branch.step}:" if branch.role or branch.step else "", "blue"),
        text(plan.name),
        text(shortened(call(plan.args), _LONGEST_NOTE), "dim"),
        status_text(branch.status),
        text(f"{plan.completed:,}/{plan.total:,}" if plan.total > 1 else ""),
        text(percent(share) if is_busy and share else ""),
        text(f"waits for {waiting(wait)}" if wait else ""),
        text(shortened(plan.message or "", _LONGEST_NOTE) if is_busy and not wait else ""),
        text(custom_exit(plan.exit_status) or ""),
        text(plan.id, "dim"),
    ]
    return Text(" ").join(part for part in parts if part)


def _history_row(entry: HistoryEntry, plan: Snapshot) -> tuple[object, ...]:
    began, what = local_time(entry.started_at), entry_title(entry, plan)
    if entry.kind in ("restart", "stop"):
        return began, what, *[""] * 5
    times = span(entry.ready_at, entry.started_at), span(entry.started_at, entry.finished_at)
    note = shortened(
        entry.error or entry.note or custom_exit(entry.exit_status) or "", _LONGEST_NOTE
    )
    return began, what, status_text(entry.status), *times, entry.worker or "", note


def _waiting_on(wait: Wait) -> str:
    holders = ", ".join(f"{each.name} ({each.id})" for each in wait.holders)
    return f"{waiting(wait)}: {holders}" if holders else waiting(wait)


def _counts(plan: Snapshot) -> str:
    kinds = "completed", "failed", "cancelled", "running", "pending"
    parts = [f"{count:,} {kind}" for kind in kinds if (count := getattr(plan, kind))]
    return ", ".join(parts)


def _when(moment: datetime | None) -> str | None:
    return None if moment is None else f"{local_time(moment)} ({relative(moment)})"
