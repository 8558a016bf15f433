"""A program with no event loop, on a runtime that is never started."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from asyncjobs import Runtime

from .harness import size, workers
from .jobs import a_call
from .orders import TOTAL
from .tables import Row

TITLE = "Without an event loop"


def rows(store):
    return store.measure(blocking_calls)


def blocking_calls(db):
    runtime = Runtime(db)

    def dispatch_in_a_row(count):
        for number in range(count):
            runtime.dispatch_sync(a_call(number).options(queue="unserved"))

    def from_threads(count):
        with ThreadPoolExecutor(50) as pool:
            list(pool.map(dispatch_in_a_row, [count // 50] * 50))

    def in_thousands(count):
        for first in range(0, count, 1000):
            numbers = range(first, min(count, first + 1000))
            runtime.dispatch_many_sync([a_call(n).options(queue="unserved") for n in numbers])

    def wait_for_a_result(number):
        assert runtime.get_sync(runtime.dispatch_sync(a_call(number))).result(60) == TOTAL

    dispatch_in_a_row(3)
    found = [
        Row(label, count / _seconds(dispatch, count), "/s")
        for label, dispatch, count in [
            ("`dispatch_sync` from one thread", dispatch_in_a_row, size(2000)),
            ("from 50 threads", from_threads, size(5000)),
            ("`dispatch_many_sync` by the thousand", in_thousands, size(20_000)),
        ]
    ]
    with workers(db, queues=["default"]):
        times = [_seconds(wait_for_a_result, number) for number in range(size(100))]
    return [*found, Row("Dispatch to result, median", 1000 * statistics.median(times), " ms")]


def _seconds(function, argument):
    began = time.perf_counter()
    function(argument)
    return time.perf_counter() - began
