"""The gates that work waits at, for `stats()`."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from .._base.stats import GateStats
from .._base.time import optional_datetime
from .._rules import lines
from .._rules.ids import public_id
from .._rules.node import Node
from .._rules.snoozes import OF_JOB
from .._rules.spec import Gate, TurnstileGate
from .._stores.base import Tx
from .._stores.sql import among, first_rows, lookup, texts
from .counts import IS_COUNTED_GATE, Subject
from .loading import Loader
from .rows import WITH_ARGS, heads
from .snapshots import arguments
from .survey import Survey, lines_between

_KINDS = "limit", "rate", "ordered", "unique", "debounced", "collect", "turnstile"
_MOST_OF_A_KIND = 100
# A line with a key has no stored count, so its rows are counted: a few of each line, and then
# more of the long ones, which share a budget.
_COUNTED_AT_FIRST, _COUNTED_IN_ALL = 100, 20_000
_COUNT = "(SELECT count(*) FROM (SELECT 1 FROM asyncjobs_nodes WHERE line = {} LIMIT {}) few)"

_OLDEST_TICKET = "SELECT node FROM asyncjobs_tickets WHERE gate = w.value ORDER BY gate, id LIMIT 1"
FIRST_IN_ORDER = f"{texts(1)} {lookup('asyncjobs_nodes', 'n', f'n.id = ({_OLDEST_TICKET})')}"
"""For each of a list of gates, the job `n` with the oldest ticket."""

_LINES = [
    f"{lines_between(f'{lines.GATED}{kind}:', f'{lines.GATED}{kind};')} SELECT name,"
    f" CASE WHEN {IS_COUNTED_GATE.format('lines.name')} THEN NULL"
    f" ELSE {_COUNT.format('lines.name', _COUNTED_AT_FIRST)} END FROM lines"
    f" LIMIT {_MOST_OF_A_KIND}"
    for kind in _KINDS
]
_PERMITS = first_rows("asyncjobs_permits", "p", "gate = w.value AND until IS NULL LIMIT 10")
_ABOUT = (
    f"SELECT w.value, n.id, n.token FROM {texts(1)} {_PERMITS}"
    f" {lookup('asyncjobs_nodes', 'n', 'n.id = p.node')}",
    f"SELECT w.value, n.id, n.token, n.status FROM {FIRST_IN_ORDER}",
    f"SELECT name, taken FROM asyncjobs_gates WHERE name {among(1)}",
    f"SELECT name, until FROM asyncjobs_snoozes WHERE name {among(1)}",
    "SELECT gate, min(until) FROM asyncjobs_permits"
    f" WHERE until IS NOT NULL AND period > 0 AND gate {among(1)} GROUP BY gate",
)


async def gates_with_waiters(
    tx: Tx, found: Survey, ready: Mapping[tuple[str, str], int], counted: Mapping[Subject, int]
) -> list[GateStats]:
    """`ready` counts jobs by queue and name."""
    gates, waiting, cut_short = await _waiters(tx, counted)
    for (_, name), count in ready.items():
        if name in found.snoozed:
            gates[OF_JOB + name] = Gate(OF_JOB + name), None
            waiting[OF_JOB + name] += count
    if not gates:
        return []
    permits, first, taken, snoozes, frees = await tx.gather(*[(sql, [*gates]) for sql in _ABOUT])
    holders = defaultdict(list)
    for gate_name, id, token in sorted(map(tuple, permits)):
        holders[gate_name].append(public_id(id, token))
    holders.update({name: [public_id(id, token)] for name, id, token, _ in first})
    failed = {name for name, _, _, status in first if status == "failed"}
    out = {row[0]: row[1] for row in taken}
    closed = {name: until for name, until in (*frees, *snoozes) if until > tx.now}
    args = await arguments(tx, [node for gate, node in gates.values() if node and gate.key])
    listed = []
    for name, count in waiting.most_common():
        gate, waiter = gates[name]
        kind, _, title = name.split(":", 2)
        given = (waiter and args.get(waiter.id)) or {}
        listed.append(
            GateStats(
                "snooze" if name.startswith(OF_JOB) else kind,
                title,
                {each: given[each] for each in gate.key if each in given},
                gate.size,
                out.get(name, 0),
                holders[name],
                count,
                optional_datetime(closed.get(name)),
                name in failed,
                name in cut_short,
            )
        )
    return listed


async def _waiters(
    tx: Tx, counted: Mapping[Subject, int]
) -> tuple[dict[str, tuple[Gate, Node | None]], Counter[str], set[str]]:
    """By name, each gate with one of its waiters, how many there are, and where there are more."""
    counts, longer = await _lengths(tx, counted)
    gates, waiting, cut_short = dict[str, tuple[Gate, Node | None]](), Counter[str](), set[str]()
    for node in Loader(tx).adopt(await heads(tx, dict.fromkeys(counts, 1), WITH_ARGS)):
        at = [gate for gate in node.spec.gates if lines.GATED + gate.name == node.line]
        if at and isinstance(at[0], TurnstileGate):  # users know only the limit and the rate
            both = node.spec.gates[-2:]
            at = [gate for gate in both if lines.GATED + gate.name in counts] or [both[0]]
        for gate in at:
            gates[gate.name] = gate, node
            waiting[gate.name] += counts[node.line or ""]
            if node.line in longer:
                cut_short.add(gate.name)
    return gates, waiting, cut_short


async def _lengths(tx: Tx, counted: Mapping[Subject, int]) -> tuple[dict[str, int], set[str]]:
    """Of the gates' lines, and which of those are longer than was counted."""
    found = [row for rows in await tx.gather(*[(sql,) for sql in _LINES]) for row in rows]
    counts = {
        line: counted.get(Subject("gate", "", line), 0) if count is None else count
        for line, count in found
    }
    if not (long := [line for line, count in found if count == _COUNTED_AT_FIRST]):
        return counts, set()
    most = max(_COUNTED_AT_FIRST, _COUNTED_IN_ALL // len(long))
    sql = f"SELECT w.value, {_COUNT.format('w.value', '$2')} FROM {texts(1)}"
    rows = await tx.rows(sql, long, most + 1)
    counts |= {line: min(count, most) for line, count in rows}
    return counts, {line for line, count in rows if count > most}
