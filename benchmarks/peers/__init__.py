"""asyncjobs beside the fastest peer for each workload, with every commit synced on all sides.

Each system is a module with `client(db)`, a context manager that yields what it can do, and
`work(db, on_job, begin)`, a worker that calls `on_job` in each job that prices an order.
"""

import statistics

from .. import chart, tables
from ..harness import size
from . import workloads

TITLE = "Beside huey, pgqueuer and DBOS"

_PEER_STORES = {"huey": "SQLite", "pgqueuer": "PostgreSQL", "DBOS": "SQLite"}

# The work, the peer, and for each of our stores the goal, in times the peer's rate.
_COMPARISONS = [
    ("Running queued jobs", workloads.drain, "pgqueuer", {"SQLite": 2.5, "PostgreSQL": 2}),
    ("Running queued thread jobs", workloads.drain_threads, "huey", {"SQLite": 3}),
    ("A batch with a callback", workloads.fan_in, "huey", {"SQLite": 15}),
    ("Chains of three in a batch", workloads.pipelines, "huey", {"SQLite": 8}),
    ("A chain's steps", workloads.steps, "huey", {"SQLite": 3}),
    ("A workflow's steps", workloads.workflow_steps, "DBOS", {"SQLite": 5}),
    ("Steps of many workflows", workloads.workflows, "DBOS", {"SQLite": 12}),
    ("Dispatch to result", workloads.round_trip, "huey", {"SQLite": 2}),
    ("Bulk dispatch", workloads.bulk, "pgqueuer", {"SQLite": 2, "PostgreSQL": 1.5}),
    ("100 tasks dispatching", workloads.crowd, "huey", {"SQLite": 8}),
    ("100 tasks dispatching", workloads.crowd, "pgqueuer", {"PostgreSQL": 10}),
    ("One task dispatching", workloads.in_a_row, "huey", {"SQLite": 0.6}),
    ("One task dispatching", workloads.in_a_row, "pgqueuer", {"PostgreSQL": 0.7}),
    ("Dispatching without a loop", workloads.blocking, "huey", {"SQLite": 0.8}),
]


def table(stores, chosen, chart_path):
    """The sides take turns, and the median of the turns' ratios counts."""

    def once(workload, system, store):
        return stores[store].measure(workloads.measure, workload, system.lower())

    yield from tables.heading(["Work", "Store"], ["asyncjobs, /s", "Peer, /s", "Ratio", "Goal"])
    bars = []
    for label, workload, peer, goals in _COMPARISONS:
        ours, theirs = {store.name: [] for store in chosen if store.name in goals}, []
        for _ in range(size(3, quick=1) if ours else 0):
            theirs.append(once(workload, peer, _PEER_STORES[peer]))
            for store, rates in ours.items():
                rates.append(once(workload, "asyncjobs", store))
        for store, rates in ours.items():
            ratio = statistics.median(a / b for a, b in zip(rates, theirs, strict=True))
            yield tables.line(
                label,
                store,
                f"{statistics.median(rates):,.0f}",
                f"{peer} {statistics.median(theirs):,.0f}",
                f"**{ratio:.2f}x**" if ratio < 1 else f"{ratio:.2f}x",
                f"{goals[store]}x",
            )
            bars.append((f"{label}, {store}, beside {peer}", ratio, goals[store]))
    if chart_path:
        chart_path.write_text(chart.draw(bars))
