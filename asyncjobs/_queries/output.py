"""Reading a dispatched plan's output."""

import msgspec

from .._base.snapshot import OutputEntry, Status
from .._rules.ids import Ref, public_id
from .._stores.base import Tx
from .._stores.sql import BYTE_LENGTH
from .loading import Loader
from .rows import SMALL
from .snapshots import standing

_WHERE = "FROM asyncjobs_output WHERE root = $1 AND position"
_PAGE = (
    f"SELECT position, job, token, attempt, CASE WHEN {BYTE_LENGTH}(data) <= {SMALL} THEN data"
    f" END {_WHERE} > $2 ORDER BY position LIMIT $3"
)
_MOST_BYTES = 4 * 1024 * 1024


async def page(
    ref: Ref, after: int, count: int, tx: Tx, *, in_callback: bool = False
) -> tuple[list[OutputEntry], bool, Status]:
    """Some entries, whether there are more already, and the plan's status."""
    plan = await Loader(tx).get(ref)
    root, entries, size = plan.top, list[OutputEntry](), 0
    for position, job, token, attempt, text in await tx.rows(_PAGE, root.id, after, count):
        text = text or await tx.value(f"SELECT data {_WHERE} = $2", root.id, position)
        value, after = msgspec.json.decode(text), position
        entries.append(OutputEntry(position, public_id(job, token), attempt, value))
        if (size := size + len(text)) > _MOST_BYTES:
            break
    return entries, after < root.state.dispatched.output, standing(plan, in_callback)
