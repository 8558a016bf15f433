"""Schema 2. The rows' JSON is converted afterwards, in chunks, by `convert`."""

import json
from functools import lru_cache
from typing import Any

from ..base import Tx
from ..sql import json_integer

# Every statement of an earlier worker names one of the renamed columns, and so fails harmlessly.
# Its claims go to a worker that does not exist, to be rescued.
SCRIPT = """
ALTER TABLE asyncjobs_nodes RENAME COLUMN claim TO claim_id;
ALTER TABLE asyncjobs_nodes RENAME COLUMN ordinal TO end_order;
ALTER TABLE asyncjobs_nodes RENAME COLUMN twin TO unique_key;
CREATE INDEX asyncjobs_waiting ON asyncjobs_nodes (root, line)
    WHERE root IS NOT NULL AND line IS NOT NULL;

DROP INDEX asyncjobs_failed;
CREATE INDEX asyncjobs_failed ON asyncjobs_nodes (root, id, name)
    WHERE status = 'failed' AND kind IN ('job', 'workflow', 'wait');

UPDATE asyncjobs_nodes SET worker = 1 WHERE worker IS NOT NULL;
ALTER TABLE asyncjobs_nodes ADD COLUMN tenant {text} NOT NULL DEFAULT '';
DROP INDEX asyncjobs_lines;
CREATE INDEX asyncjobs_lines ON asyncjobs_nodes (line, priority DESC, tenant DESC, id)
    WHERE line IS NOT NULL;

CREATE TABLE asyncjobs_tickets (id {serial}, gate {text} NOT NULL, node {int} NOT NULL);
CREATE INDEX asyncjobs_tickets_at ON asyncjobs_tickets (gate, id);
CREATE INDEX asyncjobs_tickets_of ON asyncjobs_tickets (node);

CREATE TABLE asyncjobs_snoozes (
    name {text} PRIMARY KEY,
    since {int} NOT NULL,
    until {int} NOT NULL,
    probe {int}
);
CREATE INDEX asyncjobs_snoozes_since ON asyncjobs_snoozes (since);

ALTER TABLE asyncjobs_workers ADD COLUMN slack {int} NOT NULL DEFAULT 0;

CREATE TABLE asyncjobs_gates (name {text} PRIMARY KEY, taken {int} NOT NULL, memory {text});
CREATE TABLE asyncjobs_permits (
    id {serial},
    gate {text} NOT NULL,
    size {int} NOT NULL,
    cost {int} NOT NULL,
    period {int} NOT NULL,
    node {int},
    worker {int},
    until {int},
    nested {int} NOT NULL
);
CREATE INDEX asyncjobs_permits_at ON asyncjobs_permits (gate) WHERE until IS NULL;
CREATE INDEX asyncjobs_permits_of ON asyncjobs_permits (node) WHERE until IS NULL;
CREATE INDEX asyncjobs_permits_left ON asyncjobs_permits (worker) WHERE worker IS NOT NULL;
CREATE INDEX asyncjobs_permits_free ON asyncjobs_permits (until) WHERE until IS NOT NULL;
INSERT INTO asyncjobs_permits (gate, size, cost, period, node, until, nested)
    SELECT gate, size, CASE WHEN node IS NULL THEN 0 ELSE 1 END, per, node, until, 0
    FROM asyncjobs_places;
INSERT INTO asyncjobs_gates (name, taken)
    SELECT gate, count(*) FROM asyncjobs_places WHERE node IS NOT NULL GROUP BY gate;
DROP TABLE asyncjobs_places;

DROP INDEX asyncjobs_history_of;
ALTER TABLE asyncjobs_history RENAME TO asyncjobs_old_history;
CREATE TABLE asyncjobs_history (
    id {serial},
    node {int} NOT NULL,
    attempt {int} NOT NULL,
    parent {int},
    parent_run {int} NOT NULL,
    finished_at {int} NOT NULL,
    record {text} NOT NULL
);
CREATE INDEX asyncjobs_history_of ON asyncjobs_history (node, attempt);
CREATE INDEX asyncjobs_history_below ON asyncjobs_history (parent, parent_run, finished_at, id)
    WHERE parent IS NOT NULL;
INSERT INTO asyncjobs_history (node, attempt, parent, parent_run, finished_at, record)
    SELECT node, attempt, (SELECT parent FROM asyncjobs_nodes WHERE id = node),
    coalesce(PARENT_RUN, 0), FINISHED_AT, record FROM asyncjobs_old_history;
DROP TABLE asyncjobs_old_history;

ALTER TABLE asyncjobs_schedules RENAME TO asyncjobs_old_schedules;
CREATE TABLE asyncjobs_schedules (
    id {serial},
    name {text} NOT NULL,
    definition {text} NOT NULL,
    next_run {int} NOT NULL,
    last_run {int},
    last_root {int},
    skipped {int} NOT NULL DEFAULT 0,
    last_skipped {int},
    is_declared {int} NOT NULL DEFAULT 1,
    hold {int} NOT NULL DEFAULT 0,
    catch_up {text} NOT NULL DEFAULT 'once',
    overlap {int} NOT NULL DEFAULT 0,
    size {int} NOT NULL DEFAULT 0,
    plan_name {text},
    template {text}
);
CREATE UNIQUE INDEX asyncjobs_schedules_named ON asyncjobs_schedules (name);
CREATE INDEX asyncjobs_schedules_due ON asyncjobs_schedules (is_declared, hold, next_run);
INSERT INTO asyncjobs_schedules
    (name, definition, next_run, last_run, last_root, skipped, last_skipped, is_declared)
    SELECT name, definition, next_run, last_run, last_root, skipped, last_skipped, 1
    FROM asyncjobs_old_schedules;
DROP TABLE asyncjobs_old_schedules;

CREATE TABLE asyncjobs_counts (
    id {serial},
    state {text} NOT NULL,
    queue {text} NOT NULL,
    name {text} NOT NULL,
    change {int} NOT NULL
);
INSERT INTO asyncjobs_counts (state, queue, name, change)
    SELECT CASE WHEN line LIKE 'gpause::%' THEN 'parked' WHEN line >= 'r' THEN 'ready'
    WHEN line >= 'g' THEN 'blocked' WHEN line >= 'd' THEN 'scheduled' ELSE 'retrying' END,
    queue, name, count(*) FROM asyncjobs_nodes WHERE line IS NOT NULL AND kind = 'job'
    GROUP BY 1, 2, 3;
INSERT INTO asyncjobs_counts (state, queue, name, change)
    SELECT replace(status, 'blemished', 'completed_with_failures'), '', '', count(*)
    FROM asyncjobs_nodes
    WHERE parent IS NULL AND worker IS NULL AND status IN ('failed', 'blemished') GROUP BY status;
INSERT INTO asyncjobs_counts (state, queue, name, change)
    SELECT 'gate', '', line, count(*) FROM asyncjobs_nodes
    WHERE line LIKE 'glimit::%' OR line LIKE 'grate::%' GROUP BY line;

CREATE TABLE asyncjobs_signals (
    id {serial},
    root {int} NOT NULL,
    signal {text} NOT NULL,
    stage {int} NOT NULL,
    sent_at {int} NOT NULL,
    key {text},
    value {text} NOT NULL
);
CREATE INDEX asyncjobs_mailboxes ON asyncjobs_signals (root, signal, stage, id);
CREATE INDEX asyncjobs_signal_keys ON asyncjobs_signals (root, key) WHERE key IS NOT NULL;
CREATE INDEX asyncjobs_posted ON asyncjobs_signals (sent_at) WHERE stage = 0;

CREATE TABLE asyncjobs_undos (
    id {serial},
    node {int} NOT NULL,
    scope {int} NOT NULL,
    position {int} NOT NULL,
    failed {int} NOT NULL
);
CREATE INDEX asyncjobs_undos_of ON asyncjobs_undos (node);
CREATE INDEX asyncjobs_undos_below ON asyncjobs_undos (scope, failed, id);

CREATE TABLE asyncjobs_output (
    root {int} NOT NULL,
    position {int} NOT NULL,
    job {int} NOT NULL,
    token {int} NOT NULL,
    attempt {int} NOT NULL,
    data {text} NOT NULL,
    PRIMARY KEY (root, position)
);

CREATE TABLE asyncjobs_samples (id {serial}, taken_at {int} NOT NULL, sample {text} NOT NULL);
CREATE TABLE asyncjobs_trends (
    slot_length {int} NOT NULL,
    slot {int} NOT NULL,
    subject {text} NOT NULL,
    completed {int} NOT NULL,
    failed {int} NOT NULL,
    times {text} NOT NULL,
    PRIMARY KEY (slot_length, subject, slot)
);
INSERT INTO asyncjobs_meta VALUES ('trends_folded_at', 0);

INSERT INTO asyncjobs_meta SELECT 'converted', 0 WHERE EXISTS (SELECT 1 FROM asyncjobs_nodes);
""".replace("PARENT_RUN", json_integer("record", "parent_run")).replace(
    "FINISHED_AT", json_integer("record", "finished_at")
)

# Where each field of `state` goes: to another name, or to a name within a group.
_ALL = {
    **{name: name for name in ("outcome", "error", "exit_status", "total", "completed", "failed")},
    **{name: name for name in ("cancelled", "size", "active", "ended", "input", "source", "step")},
    "run_at": "run_at",
    "deadline": "deadline",
    "tolerated": "allowed_failures",
    "flawed": "has_failure",
    "places": "permits",
    "cancel": "cancel.own",
    "cut": "cancel.members",
    "cancelled_in": "cancel.restarts_above",
    "frozen_progress": "cancel.progress",
    "run": "run.number",
    "parent_run": "run.parents",
    "redo": "run.resumed_in",
    "floor": "run.started_over_in",
    "prompt": "run.delay_served",
    "callback": "callbacks.next",
    "due_role": "callbacks.due",
    "owed": "callbacks.owed",
    "held": "dispatched.stopped",
    "unparking": "dispatched.resuming",
    "shields": "dispatched.finalizers",
    "tick": "dispatched.tick",
    "trace": "dispatched.trace",
}
_CHAIN = {"cursor": "cursor", "carry": "next_input"}
_FIELDS = {
    "chain": _ALL | _CHAIN,
    "job": {
        **_ALL,
        **_CHAIN,
        **{n: n for n in ("attempts", "failures", "crashes", "progress", "message", "returned")},
        "checkpointed": "has_checkpoint",
        "continued": "returned_plan",
        "defied": "defied_cancel",
        "exit_is_borrowed": "exit_status_is_plans",
    },
    "batch": {
        **_ALL,
        "cursor": "cursor",
        "released": "released",
        "again": "restarted",
        "swept": "told_of_cancel",
        "flaws": "members_failed",
    },
    "flow": _ALL | {"unreached": "unreached"},
}
_FLOW = {
    "step": "at_step",
    "current": "latest",
    "over": "is_run_over",
    "finished": "is_finished",
    "input": "next_input",
    "failures": "open_failures",
}
_CLOSING = 4
_MOST_BYTES = 8 * 1024 * 1024


async def convert(tx: Tx, after: int, count: int) -> int | None:
    """Convert the next rows. Returns the last id, or None if there were none."""
    sizes = await tx.rows(
        "SELECT id, length(state) FROM asyncjobs_nodes WHERE id > $1 ORDER BY id LIMIT $2",
        after,
        count,
    )
    last, total = None, 0
    for id, size in sizes:
        if total < _MOST_BYTES:
            last, total = id, total + size
    rows = await tx.rows(
        "SELECT id, kind, stage, state, spec, line, status, unique_key, started_at, queue, name"
        " FROM asyncjobs_nodes WHERE id > $1 AND id <= $2",
        after,
        last or 0,
    )
    new = []
    for id, kind, stage, state, spec, line, status, unique_key, started_at, queue, name in rows:
        if line and line.startswith("gpause::"):
            line = f"p{queue}\t{name}"
        elif line and line[0] == "r" and '"places"' in state:
            line = f"q{line[1:]}"
        is_unstarted = started_at is None and stage == 1 and status == "pending"
        added = await _added_members(tx, id) if kind == "batch" and '"size"' in state else 0
        new.append(
            (
                _state(state, kind, stage, added),
                _spec(spec),
                line,
                "completed_with_failures" if status == "blemished" else status,
                unique_key if is_unstarted else None,
                0,  # an odd one would now mean "claimed ahead"
            )
        )
        if kind == "flow":
            await _convert_steps(tx, id)
    if new:
        names = "state", "spec", "line", "status", "unique_key", "claim_id"
        columns = dict(zip(names, zip(*new, strict=True), strict=True))
        await tx.update("asyncjobs_nodes", [row[0] for row in rows], columns)
    return last


@lru_cache(maxsize=64)
def _state(text: str, kind: str, stage: int, added: int) -> str:
    try:
        old, fields = json.loads(text), _FIELDS[kind]
    except ValueError, KeyError:
        return text  # a damaged row is for the runtime to report
    new: dict[str, Any] = {_FLOW.get(name, name): v for name, v in old.get("flow", {}).items()}
    if stage == _CLOSING:
        fields = fields | {"carry": "callbacks.input"}
    for name in old.keys() & fields.keys():
        group, _, field = fields[name].rpartition(".")
        (new.setdefault(group, {}) if group else new)[field] = old[name]
    if old.get("postponed") == "backoff":
        new["is_backing_off"] = True
    if added:
        new["added"] = added
    return _dump(new)


async def _added_members(tx: Tx, batch: int) -> int:
    """At most these came by `add`. Those of a large batch were written in chunks, and count too."""
    added: int = await tx.value(
        "SELECT count(*) FROM asyncjobs_nodes WHERE parent = $1 AND position >= 0"
        " AND created_at > (SELECT created_at FROM asyncjobs_nodes WHERE id = $1)",
        batch,
    )
    return added


@lru_cache(maxsize=1024)
def _spec(text: str) -> str:
    return _dump(_with_typed_gates(json.loads(text))) if '"gates"' in text else text


def _with_typed_gates(spec: dict[str, Any]) -> dict[str, Any]:
    for gate in spec.get("gates", ()):
        gate["kind"] = gate["name"].partition(":")[0]
        if "per" in gate:
            gate["period"] = gate.pop("per")
    return spec


async def _convert_steps(tx: Tx, flow: int) -> None:
    for table, column in (("asyncjobs_nodes", "id"), ("asyncjobs_arguments", "node")):
        text = await tx.value(f"SELECT args FROM {table} WHERE {column} = $1", flow)
        if text and "gates" in text:
            await tx.execute(
                f"UPDATE {table} SET args = $2 WHERE {column} = $1", flow, _steps(text)
            )


def _steps(text: str) -> str:
    def convert_blueprint(plan: dict[str, Any]) -> None:
        _with_typed_gates(plan["spec"])
        if plan["kind"] == "flow":
            plan["args"] = _steps(plan["args"])
        for inner in (*plan.get("members", ()), *plan.get("callbacks", ())):
            convert_blueprint(inner)

    steps = json.loads(text)
    for plan in steps.values():
        convert_blueprint(plan)
    return _dump(steps)


def _dump(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
