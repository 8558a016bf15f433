"""Ways to break a worker on purpose, each with the kind of problem that the checker must find."""

import itertools

from msgspec.structs import replace

from asyncjobs import current
from asyncjobs._operations import admission
from asyncjobs._queries import rows, tenants
from asyncjobs._rules import advance, attempts, callbacks, lifecycle, output, rewind, undo
from asyncjobs._rules.kinds import job
from asyncjobs._rules.kinds.batch import BatchState
from asyncjobs._rules.kinds.chain import ChainState
from asyncjobs._rules.kinds.wait import WaitState
from asyncjobs._rules.kinds.workflow import WorkflowState
from asyncjobs._rules.node import WAITING
from asyncjobs._worker.worker import Worker
from asyncjobs._worker.workflows.context import WorkflowContext
from asyncjobs._worker.workflows.memory import Executions

from . import orders


def skip_callbacks():
    advance.advance_callbacks = callbacks.finish


def run_chains_side_by_side():
    def all_at_once(state, tree, node):
        while state.cursor < state.size:
            if (step := tree.child(node, state.cursor)) is None:
                return
            state.cursor += 1
            rewind.release(tree, node, step, state.input)
        if not state.active:
            lifecycle.conclude(tree, node, "completed")

    ChainState.advance = all_at_once


def widen_gates():
    decode = rows.decode_spec

    def widened(text):
        spec = decode(text)
        return replace(spec, gates=tuple(replace(gate, size=1000) for gate in spec.gates))

    rows.decode_spec = widened


def count_completions_twice():
    def tally(tree, node, total=0, completed=0, **others):
        lifecycle.tally(tree, node, total, 2 * completed, **others)

    job.tally = tally


def forget_some_outcomes():
    finished, count = Worker.finished, itertools.count(1)

    def forgetful(worker, attempt, report, duration):
        if not next(count) % 50:
            report.what = "interrupted"
        finished(worker, attempt, report, duration)

    Worker.finished = forgetful


def never_end_a_batch():
    BatchState.member_ended = lambda state, tree, node, member: setattr(state, "active", 1)


def ignore_tickets():
    admission.ORDERED = "no gate's name starts so"


def ignore_tenants():
    async def read_no_more(*_):
        pass

    tenants.in_rotation = lambda waiters, last: sorted(waiters, key=lambda each: each.id)
    tenants._read_each_tenant = read_no_more
    rows.LINE_ORDER = "priority DESC, id"


def skip_undos():
    callbacks.owes_undos = lambda node: False


def forget_what_was_undone():
    undo._mark = lambda tree, scope, plan: None


def garble_signals():
    WaitState.take = lambda state, tree, node, value: state._complete(tree, node, '"ffffffff"')


def lose_some_output():
    attempts.emit = lambda tree, node, attempt, values: output.emit(tree, node, attempt, values[1:])


def end_cancelled_workflows_at_once():
    advance_as_usual = WorkflowState.advance

    def hasty(state, tree, node):
        advance_as_usual(state, tree, node)
        if state.is_winding_down() and node.stage == WAITING:
            lifecycle.conclude(tree, node, "cancelled")

    WorkflowState.advance = hasty


def answer_changed_without_looking():
    WorkflowContext.has_changed = lambda context, label: context.is_replaying
    Executions.keep = lambda memory, workflow, execution: execution.drop()
    orders.is_newer_than = lambda began: current().is_replaying


ORDER_SABOTAGE = {
    skip_undos: "undo",
    forget_what_was_undone: "saga",
    garble_signals: "signal",
    lose_some_output: "output",
    end_cancelled_workflows_at_once: "clean-up",
    answer_changed_without_looking: "replay",
}
SABOTAGE = {
    ignore_tickets: "ordered",
    ignore_tenants: "turns",
    skip_callbacks: "finally",
    run_chains_side_by_side: "order",
    widen_gates: "limit",
    count_completions_twice: "counts",
    forget_some_outcomes: "rerun",
    never_end_a_batch: "unfinished",
}
