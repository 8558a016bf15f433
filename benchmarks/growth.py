"""What a job costs in CPU, the PostgreSQL server's included, against a bare one."""

from typing import NamedTuple

from asyncjobs import Limit, Runtime

from . import jobs
from .harness import cpu_seconds, dispatch_all, require_no_failure, run_all, size
from .jobs import a_call, ordinary
from .orders import an_order
from .tables import Row

TITLE = "CPU for each job"

_MANY = size(1000)


class Cost(NamedTuple):
    """Microseconds for each job."""

    dispatch: float
    run: float


def rows(store):
    bare = store.measure(cost, _bare)
    yield Row("Dispatching an ordinary job", bare.dispatch, " µs")
    yield Row("Running it", bare.run, " µs")
    for what, shape in {"queues": _over_queues, "job names": _over_names}.items():
        ratio = store.measure(cost, shape).run / bare.run
        yield Row(f"Running, with {_MANY:,} {what}, against one", ratio, "x", "1.5x")
    for label, shape, jobs_in_each in [
        ("Dispatching and running under `Limit(50)`, against a bare job", _under_one_limit, 1),
        ("under `Limit(1)` for each of 100 keys", _under_keyed_limits, 1),
        ("in a flow of three", _in_flows, 3),
    ]:
        yield Row(label, sum(store.measure(cost, shape, jobs_in_each)) / sum(bare), "x", "2x")


async def cost(db, shape, jobs_in_each=1):
    plan, count = shape(), size(15_000) // jobs_in_each
    async with Runtime(db) as worker:  # what is done once for each name or queue is done here
        await run_all(worker, map(plan, range(_MANY)))
    async with Runtime(db, work=False) as client:
        dispatch = await cpu_seconds(dispatch_all(client, map(plan, range(count))))
        run = await cpu_seconds(_drain(db))
        await require_no_failure(client)
    return Cost(*(1e6 * each / (count * jobs_in_each) for each in (dispatch, run)))


async def _drain(db):
    async with Runtime(db) as worker:
        await worker.drain()


# Each gives the function from a number to its plan.


def _bare():
    return a_call


def _over_queues():
    return lambda number: a_call(number).options(queue=f"queue {number % _MANY}")


def _over_names():
    named = [ordinary(name=f"price {n}")(jobs.price.fn) for n in range(_MANY)]
    return lambda number: named[number % _MANY](an_order(number))


def _under_one_limit():
    limited = ordinary(name="at most 50", limit=Limit(50))(jobs.price.fn)
    return lambda number: limited(an_order(number))


def _under_keyed_limits():
    return lambda number: jobs.limited(an_order(number), number % 100)


def _in_flows():
    return jobs.a_flow
