"""Throughput, failures and times of each job name and queue, from aggregates that outlive work.

Workers append a sample each second. Now and then one of them folds the samples into slots.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Final, Literal, NamedTuple

import msgspec

from .._base.stats import Activity, Trend
from .._base.time import SECOND, to_datetime
from .._stores.base import Tx
from .._stores.sql import among

BINS_PER_DOUBLING: Final = 4
"""Times are counted in bins, whose middle is within 9% of each time in them."""

type By = Literal["job", "queue"]
type Sample = list[tuple[tuple[str, str, bool, int, int], int]]
"""How many attempts had each queue, name, failure or not, bin of wait and bin of duration."""


class Period(NamedTuple):
    slot_length: int
    slots: int

    def slots_at(self, now: int) -> range:
        last = now // self.slot_length
        return range(last - self.slots + 1, last + 1)


PERIODS: Final = {
    "hour": Period(300 * SECOND, 12),
    "day": Period(3600 * SECOND, 24),
    "week": Period(6 * 3600 * SECOND, 28),
}


class Aggregate(msgspec.Struct):
    completed: int = 0
    failed: int = 0
    waits: dict[int, int] = msgspec.field(default_factory=dict)
    durations: dict[int, int] = msgspec.field(default_factory=dict)

    def add_times(self, stored: str) -> None:
        for own, more in zip((self.waits, self.durations), _decode_times(stored), strict=True):
            for bin, count in more.items():
                own[bin] = own.get(bin, 0) + count

    def stored_times(self) -> str:
        return msgspec.json.encode((self.waits, self.durations)).decode()


_decode_times = msgspec.json.Decoder(tuple[dict[int, int], dict[int, int]]).decode
_decode_sample = msgspec.json.Decoder(Sample).decode


def aggregated(
    samples: Iterable[Sequence[int | str]], slot_length: int
) -> defaultdict[tuple[int, str], Aggregate]:
    """From rows of a time and a sample. By slot and subject: `job:NAME` or `queue:NAME`."""
    found = defaultdict[tuple[int, str], Aggregate](Aggregate)
    for taken_at, sample in samples:
        slot = int(taken_at) // slot_length
        for (queue, name, has_failed, wait, duration), count in _decode_sample(str(sample)):
            for each in found[slot, f"job:{name}"], found[slot, f"queue:{queue}"]:
                each.completed += 0 if has_failed else count
                each.failed += count if has_failed else 0
                each.waits[wait] = each.waits.get(wait, 0) + count
                each.durations[duration] = each.durations.get(duration, 0) + count
    return found


async def trends(period: str, by: By, start: int, most: int, tx: Tx) -> list[Trend]:
    """A page of them, the busiest first."""
    length, slots = PERIODS[period].slot_length, PERIODS[period].slots_at(tx.now)
    source = "FROM asyncjobs_trends WHERE slot_length = $1 AND slot >= $2"
    samples, stored = await tx.gather(
        ("SELECT taken_at, sample FROM asyncjobs_samples WHERE taken_at >= $1", slots[0] * length),
        (
            f"SELECT subject, CAST(sum(completed + failed) AS bigint) {source}"
            " AND subject LIKE $3 GROUP BY subject",
            *(length, slots[0], f"{by}:%"),
        ),
    )
    recent = aggregated(samples, length)
    attempts = Counter({subject: count for subject, count in stored})  # noqa: C416
    for (_, subject), each in recent.items():
        if subject.startswith(by):
            attempts[subject] += each.completed + each.failed
    shown = sorted(attempts, key=lambda subject: (-attempts[subject], subject))[start:][:most]
    totals = {subject: Aggregate() for subject in shown}
    series = defaultdict[tuple[int, str], Aggregate](Aggregate)
    sql = f"SELECT slot, subject, completed, failed, times {source} AND subject {among(3)}"
    unfolded = [
        (slot, subject, each.completed, each.failed, each.stored_times())
        for (slot, subject), each in recent.items()
        if subject in totals
    ]
    rows = await tx.rows(sql, length, slots[0], shown)
    for slot, subject, completed, failed, times in (*rows, *unfolded):
        totals[subject].add_times(times)
        for each in totals[subject], series[slot, subject]:
            each.completed += completed
            each.failed += failed
    return [
        Trend(
            subject.partition(":")[2],
            total.completed,
            total.failed,
            _quantile(total.waits, 0.5),
            _quantile(total.waits, 0.95),
            _quantile(total.durations, 0.5),
            _quantile(total.durations, 0.95),
            [_activity(slot * length, series[slot, subject]) for slot in slots],
        )
        for subject, total in totals.items()
    ]


async def recent(by: By, tx: Tx) -> set[str]:
    """The job names, or the queues, that have had an attempt in the last week."""
    length = PERIODS["week"].slot_length
    stored, samples = await tx.gather(
        (
            "SELECT DISTINCT subject FROM asyncjobs_trends"
            " WHERE slot_length = $1 AND subject > $2 AND subject < $3",
            *(length, f"{by}:", f"{by};"),
        ),
        ("SELECT taken_at, sample FROM asyncjobs_samples",),
    )
    subjects = [s for (s,) in stored] + [s for _, s in aggregated(samples, length)]
    return {subject.partition(":")[2] for subject in subjects if subject.startswith(by)}


def _activity(start: int, slot: Aggregate) -> Activity:
    return Activity(to_datetime(start), slot.completed, slot.failed)


def _quantile(bins: dict[int, int], fraction: float) -> float:
    """In seconds."""
    rest = math.ceil(fraction * sum(bins.values()))
    for bin in sorted(bins):
        if (rest := rest - bins[bin]) <= 0:
            return float(2 ** ((bin + 0.5) / BINS_PER_DOUBLING)) / SECOND
    return 0.0
