"""`show`: one plan as a tree, with its history and tracebacks."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from .._admin.formats import call, duration, relative, shortened
from .._admin.outline import Branch, Outline, outline
from .._base.snapshot import HistoryEntry, Snapshot
from .._base.text import printable
from .._runtime.runtime import Runtime
from .database import with_client
from .output import console, draw, local_time, plain, print_json, status_text, table, text

_LONGEST_ARGUMENT = 2000
_LONGEST_NOTE = 100


def show(db: str | None, id: str, start: int, limit: int, as_json: bool) -> None:
    async def read(runtime: Runtime) -> Outline:
        return await outline(await runtime.get(id), start=start, limit=limit)

    found = with_client(db, read)
    if as_json:
        failures = [plain(job) for job in found.failures]
        print_json(_plain(found) | {"history": found.history, "failures": failures})
        return
    draw(*_picture(found))
    for job in found.failures:
        if job.error is not None:
            draw("", Text.assemble(text(f"{job.name} failed", "bold red"), (f"  {job.id}", "dim")))
            trace = printable(job.error.traceback.rstrip() or str(job.error), multiline=True)
            console().print(Text(trace), soft_wrap=True)
    if (more := found.snapshot.failed - len(found.failures)) > 0:
        draw("", text(f"{more:,} more failed.", "dim"))


def _plain(branch: Branch) -> dict[str, Any]:
    return plain(branch.snapshot) | {
        "role": branch.role,
        "members": [_plain(member) for member in branch.members],
        "more_members": branch.more,
        "callbacks": [_plain(callback) for callback in branch.callbacks],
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
    if found.history and plan.started_at is not None:
        headings = ["STARTED", "WHAT*", "STATUS", "TOOK", "NOTE*"]
        yield from ("", text("History", "bold"), table(headings, map(_history_row, found.history)))


def _facts(found: Outline) -> dict[str, str | None]:
    plan = found.snapshot
    is_due_later = plan.run_at is not None and plan.run_at > datetime.now(UTC)
    return {
        "ID": plan.id,
        "Part of": " > ".join(f"{each.name} ({each.id})" for each in found.ancestors),
        "Kind": plan.kind,
        "Arguments": call(plan.args, _LONGEST_ARGUMENT),
        "Queue": plan.queue,
        "Key": plan.key,
        "Tags": ", ".join(plan.tags),
        "Step": plan.step,
        "Jobs": _counts(plan) if plan.total != 1 else None,
        "Progress": f"{int(plan.progress * 100)}%" if 0 < plan.progress < 1 else None,
        "Message": plan.message,
        "Exit status": _custom(plan.exit_status),
        "Error": None if plan.error is None else shortened(str(plan.error), _LONGEST_ARGUMENT),
        "Created": _when(plan.created_at),
        "Due": _when(plan.run_at) if is_due_later and not plan.status.is_final else None,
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
    is_busy = plan.status == "running"
    parts = [
        text(f"{branch.role or branch.step}:" if branch.role or branch.step else "", "blue"),
        text(plan.name),
        text(shortened(call(plan.args), _LONGEST_NOTE), "dim"),
        status_text(plan.status),
        text(f"{plan.completed:,}/{plan.total:,}" if plan.total != 1 else ""),
        text(f"{int(plan.progress * 100)}%" if is_busy and plan.progress else ""),
        text(shortened(plan.message or "", _LONGEST_NOTE) if is_busy else ""),
        text(_custom(plan.exit_status) or ""),
        text(plan.id, "dim"),
    ]
    return Text(" ").join(part for part in parts if part)


def _history_row(entry: HistoryEntry) -> tuple[object, ...]:
    what = {"attempt": f"{entry.name}, attempt {entry.attempt}"}.get(entry.kind, entry.name)
    took = ""
    if entry.started_at and entry.finished_at and entry.kind != "restart":
        took = duration((entry.finished_at - entry.started_at).total_seconds())
    status = text("") if entry.kind == "restart" else status_text(entry.status)
    note = entry.note or _custom(entry.exit_status) or "" if entry.error is None else entry.error
    return local_time(entry.started_at), what, status, took, shortened(str(note), _LONGEST_NOTE)


def _counts(plan: Snapshot) -> str:
    kinds = "completed", "failed", "cancelled", "running", "pending"
    parts = [f"{count:,} {kind}" for kind in kinds if (count := getattr(plan, kind))]
    return ", ".join(parts)


def _custom(exit_status: str | None) -> str | None:
    return None if exit_status in ("COMPLETED", "FAILED") else exit_status


def _when(moment: datetime | None) -> str | None:
    return None if moment is None else f"{local_time(moment)} ({relative(moment)})"
