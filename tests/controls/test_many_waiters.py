import asyncio

import pytest

from asyncjobs import Limit, Rate, batch, job
from asyncjobs._operations import exchange

from .doors import doors


@pytest.fixture
def admissions(monkeypatch):
    """Grows by one for each transaction that looks at gates."""
    seen, admit_waiting = [], exchange.admit_waiting

    async def counted(space, *others):
        seen.append(space.now)
        return await admit_waiting(space, *others)

    monkeypatch.setattr(exchange, "admit_waiting", counted)
    return seen


@job(rate=Rate(1, per=3600, key="user"))
async def mail(user: int) -> None:
    doors.started.append(user)


@job(limit=Limit(1), rate=Rate(10, per=60))
async def both() -> None:
    doors.started.append("both")


@job
async def visit(name: str) -> None:
    await doors.visit(name)


async def stays_idle(runtime, admissions):
    await runtime.stats()
    before = len(admissions)
    await asyncio.sleep(0.3)  # longer than a poll
    return len(admissions) == before


async def test_many_keys_are_admitted_in_bulk_and_then_left_alone(timed, clock, admissions):
    await timed.dispatch(batch([mail(n % 600) for n in range(1800)]))
    await clock.advance(0)
    assert sorted(doors.started) == list(range(600))
    assert await stays_idle(timed, admissions)
    await clock.advance(7200)
    assert len(doors.started) == 1800 and len(admissions) < 100


async def test_waiters_with_a_smaller_n_than_the_gate_cause_no_loop(runtime, admissions):
    await runtime.dispatch(visit("holder").options(limit=Limit(1, name="mixed")))
    await runtime.dispatch(batch([visit("small").options(limit=Limit(1, name="mixed"))] * 600))
    await runtime.dispatch(visit("large").options(limit=Limit(1000, name="mixed")))
    await doors.settle(runtime, {"holder"}, blocked=601)
    await runtime.run(mail(0))
    await asyncio.sleep(0.05)
    assert await stays_idle(runtime, admissions)


async def test_a_long_line_does_not_move_between_a_limit_and_a_rate(timed, clock, admissions):
    await timed.dispatch(batch([both()] * 400))
    await clock.advance(60)
    assert len(doors.started) == 20 and len(admissions) < 100
