"""How many jobs wait and how many plans have failed, exactly, without counting their rows.

Each transaction appends what it changed to `asyncjobs_counts`, so a count is a sum of few rows.
"""

from typing import Final, NamedTuple

from .._rules import lines
from .._rules.node import WITH_ALLOWED_FAILURES
from .._stores.base import Tx

FAILURES: Final = ("failed", WITH_ALLOWED_FAILURES)
"""The statuses by which dispatched plans are counted, with no queue or name."""

_STATES = {lines.BACKOFF: "retrying", lines.DELAYED: "scheduled", lines.SIGNAL: "waiting"}

# The lines of gates without a key. A row for each key would be as many as the jobs.
COUNTED_GATES: Final = tuple(f"{lines.GATED}{kind}::" for kind in ("limit", "rate", "collect"))
IS_COUNTED_GATE: Final = " OR ".join(f"{{0}} LIKE '{each}%'" for each in COUNTED_GATES)


class Subject(NamedTuple):
    """What is counted together."""

    state: str
    """From `state_in`, one of `FAILURES`, or "gate" with a line as the name."""
    queue: str
    name: str


def state_in(line: str) -> str:
    """How a job in this line is counted."""
    if line >= lines.PARKED:
        return "ready" if line >= lines.ADMITTED else "parked"
    return _STATES.get(line[0], "blocked")


async def counts(tx: Tx) -> dict[Subject, int]:
    rows = await tx.rows(
        "SELECT state, queue, name, CAST(sum(change) AS bigint) FROM asyncjobs_counts"
        " GROUP BY state, queue, name HAVING sum(change) <> 0"
    )
    return {Subject(state, queue, name): count for state, queue, name, count in rows}
