import asyncio
import time

from asyncjobs import Limit, Rate, batch, current, job

from .doors import doors

starts = []


def note(name):
    starts.append((name, current().runtime._settings.clock.now().timestamp() % 3600))


def taken():
    found = sorted(starts, key=lambda start: start[::-1])
    starts.clear()
    return found


@job(rate=Rate(2, per=60, key="host"))
async def crawl(host: str, name: str) -> None:
    note(name)


@job(rate=Rate(1, per=10, name="api"), retries=2, backoff=1)
async def push(name: str, failures: int = 0) -> None:
    note(name)
    if current().attempt <= failures:
        raise OSError


@job(rate=Rate(1, per=10, name="api"))
def pull(name: str) -> None:
    note(name)


@job
async def unlimited() -> str:
    return "ran"


@job(rate=Rate(1, per=0.05))
async def lasting(name: str) -> float:
    began = time.time()
    await doors.visit(name)
    return began


@job(limit=Limit(2), rate=Rate(1, per=60, key="user"))
async def notify(user: str, name: str) -> None:
    note(name)


@job(unique="name", limit=Limit(1, key="user"), rate=Rate(3, per=3600))
async def upload(user: str, name: str) -> None:
    await doors.visit(name)


async def test_the_span_slides_and_each_key_has_its_own(timed, clock):
    await timed.dispatch(crawl("a", "a0"))
    await clock.advance(50)
    await timed.dispatch_many([*(crawl("a", f"a{n}") for n in range(1, 5)), crawl("b", "b0")])
    await clock.advance(200)
    assert taken() == [("a0", 0), ("a1", 50), ("b0", 50), ("a2", 60), ("a3", 110), ("a4", 120)]


async def test_a_name_is_shared_and_each_retry_is_a_start(timed, clock):
    await timed.dispatch_many([push("push", failures=1), pull("pull")])
    await clock.advance(60)
    assert taken() == [("push", 0), ("push", 10), ("pull", 20)]


async def test_a_job_that_never_starts_uses_nothing_up(timed, clock):
    _, cancelled, stopped, _ = await timed.dispatch_many(map(push, "abcd"))
    await clock.advance(5)
    await cancelled.cancel()
    await stopped.stop()
    await clock.advance(6)
    await stopped.restart()
    await clock.advance(60)
    assert taken() == [("a", 0), ("d", 10), ("c", 20)]


async def test_starts_do_not_pile_up_during_a_pause(timed, clock):
    await timed.pause("default")
    await timed.dispatch_many(map(push, "abc"))
    await clock.advance(100)
    await timed.resume("default")
    await clock.advance(100)
    assert taken() == [("a", 100), ("b", 110), ("c", 120)]


async def test_a_job_behind_a_thousand_that_wait_for_a_rate_starts_at_once(timed, clock):
    await timed.dispatch(batch([push(str(n)) for n in range(1000)]))
    assert await timed.run(unlimited()) == "ran"
    await clock.advance(0)
    assert taken() == [("0", 0)]


async def test_a_rate_counts_starts_however_long_the_jobs_last(runtime):
    handles = await runtime.dispatch_many(map(lasting, "abc"))
    await doors.settle(runtime, "abc", blocked=0)
    doors.open(*"abc")
    a, b, c = await asyncio.gather(*handles)
    assert min(b - a, c - b) >= 0.05


async def test_jobs_that_wait_for_their_rate_leave_the_limit_to_others(timed, clock):
    await timed.dispatch_many([*(notify("a", f"a{n}") for n in range(4)), notify("b", "b0")])
    await clock.advance(200)
    assert taken() == [("a0", 0), ("b0", 0), ("a1", 60), ("a2", 120), ("a3", 180)]


async def test_jobs_that_wait_for_their_limit_leave_the_rate_to_others(runtime):
    await runtime.dispatch_many([*(upload("a", f"a{n}") for n in range(4)), upload("b", "b0")])
    await doors.settle(runtime, {"a0", "b0"}, blocked=3)
    doors.open("a0", "b0")
    await doors.settle(runtime, {"a1"}, blocked=2)
    doors.open("a1")
    await doors.settle(runtime, (), blocked=2)
