"""The table of ratios. The two sides take turns, and the median ratio counts."""

import statistics

from ..harness import apart, print_heading, print_row
from . import workloads

_TURNS = 5
_PEER_STORES = {"huey": "SQLite", "pgqueuer": "PostgreSQL"}

ROWS = [
    ("Running queued jobs", workloads.drain, "SQLite", "pgqueuer", 2),
    ("Running queued jobs", workloads.drain, "SQLite", "huey", 6),
    ("Running queued jobs", workloads.drain, "PostgreSQL", "pgqueuer", 2),
    ("A batch with a callback", workloads.fan_in, "SQLite", "huey", 10),
    ("A chain's steps", workloads.steps, "SQLite", "huey", 3),
    ("Dispatch to result", workloads.round_trip, "SQLite", "huey", 2),
    ("Bulk dispatch", workloads.bulk, "SQLite", "pgqueuer", 2),
    ("Bulk dispatch", workloads.bulk, "PostgreSQL", "pgqueuer", 1.5),
    ("100 tasks dispatching", workloads.crowd, "SQLite", "huey", 4),
    ("100 tasks dispatching", workloads.crowd, "PostgreSQL", "pgqueuer", 3),
    ("One task dispatching", workloads.in_a_row, "SQLite", "huey", 0.6),
]


def compare(stores):
    """Prints the table, and returns each row's label, ratio and goal."""

    def once(workload, system, store):
        with stores.fresh(store) as db:
            return apart(workloads.measure, workload, f"with_{system}", db)

    print_heading("Beside peers", "Work", "Store", "asyncjobs, /s", "Peer, /s", "Ratio", "Goal")
    ratios = []
    for label, workload, store, peer, goal in ROWS:
        pairs = [
            (once(workload, "asyncjobs", store), once(workload, peer, _PEER_STORES[peer]))
            for _ in range(_TURNS)
        ]
        ratio = statistics.median(ours / theirs for ours, theirs in pairs)
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        print_row(label, store, ours, f"{peer} {theirs:,.0f}", f"{ratio:.2f}x", f"{goal}x")
        ratios.append((f"{label}, {store}, beside {peer}", ratio, goal))
    return ratios
