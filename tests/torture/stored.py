"""Jobs' results, straight from the store: through handles, a million would take too long."""

from ..crashes.tools import sql
from .jobs import VALUE_LENGTH


def results_since(db, microseconds):
    """By job id, the value that each result begins with."""
    rows = sql(
        db,
        f"SELECT id || ' ' || token || ' ' || substr(result, 2, {VALUE_LENGTH})"
        f" FROM asyncjobs_nodes WHERE result LIKE '\"%' AND kind = 'job'"
        f" AND created_at >= {microseconds}",
    )
    return {
        f"{int(id):x}-{int(token) % 2**64:016x}": value for id, token, value in map(str.split, rows)
    }
