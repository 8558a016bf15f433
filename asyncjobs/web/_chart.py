"""The geometry of the throughput chart, which is 100 units high."""

from collections.abc import Sequence
from typing import NamedTuple

from .._base.stats import Activity

_THINNEST = 2.0  # one failure among thousands must still show


class Bar(NamedTuple):
    activity: Activity
    completed: float
    failed: float


class Chart(NamedTuple):
    bars: list[Bar]
    top: int
    """The count that the full height stands for."""
    completed: int
    failed: int


def chart(minutes: Sequence[Activity]) -> Chart:
    top = _round_up(max((each.completed + each.failed for each in minutes), default=0))

    def height(count: int) -> float:
        return round(max(_THINNEST, 100 * count / top), 2) if count else 0

    return Chart(
        [Bar(each, height(each.completed), height(each.failed)) for each in minutes],
        top,
        sum(each.completed for each in minutes),
        sum(each.failed for each in minutes),
    )


def _round_up(count: int) -> int:
    """To a round number of at least 10, whose half is whole."""
    step: int = 2 * 10 ** max(0, len(str(count)) - 2)
    return max(10, -(-count // step) * step)
