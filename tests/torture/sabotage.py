"""Ways to break a worker on purpose, each with the kind of problem that the checker must find."""

import itertools

from msgspec.structs import replace

from asyncjobs._operations import admission
from asyncjobs._queries import rows, tenants
from asyncjobs._rules import advance, callbacks, lifecycle, rewind
from asyncjobs._rules.kinds import job
from asyncjobs._rules.kinds.batch import BatchState
from asyncjobs._rules.kinds.chain import ChainState
from asyncjobs._worker.worker import Worker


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

    tenants.in_turn = lambda waiters, last: sorted(waiters, key=lambda each: each.id)
    tenants._read_each_tenant = read_no_more
    rows.LINE_ORDER = "priority DESC, id"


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
