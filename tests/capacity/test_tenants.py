import random
from collections import Counter

import pytest

from asyncjobs import Limit, Rate, Runtime, Snooze, batch, chain, collect, current, job, workflow

from ..controls.doors import doors
from ..support.waiting import listed, result, until
from .jobs import act, script, started


@job
async def work(name: str) -> str:
    return act(name)


@job
async def other_work(name: str) -> str:
    return act(name)


@job
async def visit(name: str) -> None:
    await doors.visit(name)


@job
async def delegate():
    await current().runtime.dispatch(work("dispatched"))
    return work("returned")


@workflow
async def decide() -> None:
    await delegate()


async def run_all(db, clock, plans, concurrency=1, seconds=0):
    async with Runtime(db, work=False, clock=clock) as client:
        await client.dispatch_many(plans)
    async with Runtime(db, concurrency=concurrency, clock=clock):
        await clock.advance(seconds)


def assert_turns(names):
    """A name is a tenant's letter and a number. None gets two turns ahead of one that waits."""
    left, served = Counter(name[0] for name in names), Counter()
    for tenant, *_ in names:
        waiting = [served[other] for other in left if left[other]]
        assert served[tenant] <= min(waiting), names
        served[tenant] += 1
        left[tenant] -= 1
    for tenant in served:
        own = [int(name[1:]) for name in names if name[0] == tenant]
        assert own == sorted(own)


@pytest.mark.parametrize(
    "control",
    [{}, {"limit": Limit(1, name="l")}, {"rate": Rate(3, per=1, name="r")}],
    ids=["slots", "limit", "rate"],
)
async def test_tenants_take_turns_and_work_without_one_is_one_more(db, clock, control):
    sizes, rng = {"a": 30, "-": 12, "b": 3, "c": 1, "d": 20}, random.Random(1)
    plans = [
        rng.choice([work, other_work])(f"{t}{i}").options(tenant=t.strip("-") or None, **control)
        for t, size in sizes.items()
        for i in range(size)
    ]
    await run_all(db, clock, plans, seconds=30)
    assert len(started) == len(plans)
    assert_turns(started)


async def test_many_slots_are_shared_out_evenly(db, clock):
    sizes = {"a": 300, "b": 2, "c": 40}
    async with Runtime(db, work=False) as client:
        for tenant, size in sizes.items():
            members = [visit(f"{tenant}{i}") for i in range(size)]
            await client.dispatch(batch(members).options(tenant=tenant))
    async with Runtime(db, concurrency=20, shutdown_timeout=0):
        await until(lambda: len(doors.inside) == 20)
        assert Counter(name[0] for name in doors.inside) == {"a": 9, "b": 2, "c": 9}


async def test_a_newcomer_gets_the_next_free_slot(db):
    async with Runtime(db, concurrency=1, shutdown_timeout=0) as runtime:
        await runtime.dispatch(batch([visit(f"a{i}") for i in range(50)]).options(tenant="a"))
        await until(lambda: doors.inside)
        newcomer = await runtime.dispatch(work("b").options(tenant="b"))
        doors.open("a0")
        await result(newcomer)


async def test_priority_comes_before_turns_and_does_not_disturb_them(db, clock):
    plans = [work(f"{t}{i}").options(tenant=t) for t in "abc" for i in range(3)]
    await run_all(db, clock, [*plans, *[work("urgent").options(priority=1)] * 2], concurrency=4)
    assert started[:2] == ["urgent"] * 2
    assert_turns(started[2:])


async def test_a_tenants_chains_still_finish_before_its_next_ones_start(db, clock):
    chains = [chain(work(f"a{2 * i}"), other_work(f"a{2 * i + 1}")) for i in range(3)]
    await run_all(db, clock, [batch(chains).options(tenant="a"), work("b0").options(tenant="b")])
    assert_turns(started)


async def test_a_tenant_is_inherited_shown_and_found(timed, clock):
    handle = await timed.dispatch(chain(decide()).options(tenant="o'neil"))
    await timed.dispatch(work("nobody's"))
    await clock.advance(0)
    [member] = await listed(handle.members())
    [step] = await listed(member.members())
    [returned] = await listed(step.members())
    assert (await returned.snapshot()).tenant == "o'neil"
    found = await listed(timed.find(tenant="o'neil"))
    assert [each.name for each in found] == [work.name, "chain"]


async def test_no_tenant_is_passed_over_when_many_lines_are_backed_up(db, clock):
    """A worker then reads too little of the line that the small tenants are in to see them all."""
    small = [work(f"{t:02}").options(tenant=f"t{t:02}") for t in range(12) for _ in range(20)]
    large = [work("a").options(tenant="a", queue=f"q{q}") for q in range(60) for _ in range(5)]
    await run_all(db, clock, small + large, concurrency=10)
    assert len(set(started[:80])) == 13


@job
def in_thread(name: str) -> None:
    act(name)


async def test_nor_when_its_jobs_wait_for_a_thread_beside_jobs_that_need_none(db):
    async with Runtime(db, work=False) as client:
        await client.dispatch_many([work("a").options(tenant="a")] * 400)
        await client.dispatch_many(in_thread(t).options(tenant=t) for t in "xyz" * 10)
    async with Runtime(db, concurrency=5, threads=1) as runtime:
        await runtime.drain()
    assert set([name for name in started if name != "a"][:6]) == {*"xyz"}


async def test_the_round_goes_on_after_a_shared_snooze(db, clock):
    script["z"] = [Snooze(30, shared=True)] * 3
    rate = Rate(1, per=10, name="r")
    await run_all(db, clock, [work(t).options(tenant=t, rate=rate) for t in "amz" * 3], seconds=100)
    assert started[:6] == [*"zmazma"]


@collect(size=3, rate=Rate(1, per=10))
async def together(names: list[str]) -> None:
    started.append("".join(sorted(names)))


async def test_each_list_of_a_collected_job_goes_on_where_the_one_before_ended(db, clock):
    await run_all(db, clock, [together(t).options(tenant=t) for t in "abcdefg" * 6], seconds=35)
    assert started == ["efg", "bcd", "afg", "cde"]
