from datetime import timedelta

from asyncjobs import GiveUp, Limit, Rate, Snooze, job
from asyncjobs._queries import gates

from ..controls.doors import doors
from .jobs import act, script


@job(name="stats.deliver", ordered="account")
async def deliver(account: str, name: str) -> None:
    act(name)


@job(name="stats.plain")
async def plain(name: str) -> None:
    act(name)


@job
async def visit(name: str) -> None:
    await doors.visit(name)


async def test_stats_say_who_waits_for_what_and_until_when(timed, clock):
    script.update(bad=[GiveUp()], down=[Snooze(30, shared=True)])
    rated = [deliver(name, name).options(rate=Rate(2, per=60, name="api")) for name in "vwxyz"]
    bad, *_ = await timed.dispatch_many([deliver("acme", "bad"), deliver("acme", "next"), *rated])
    await timed.dispatch(plain("down"))
    await clock.advance(0)
    await timed.dispatch_many([plain("held")] * 2)
    await clock.advance(0)
    stats = await timed.stats()
    rate, snooze, order = stats.gates
    assert (rate.kind, rate.name, rate.taken, rate.waiting) == ("rate", "api", 2, 3)
    assert rate.closed_until == clock.now() + timedelta(seconds=60)
    assert (snooze.kind, snooze.name, snooze.waiting) == ("snooze", plain.name, 2)
    assert snooze.closed_until == clock.now() + timedelta(seconds=30)
    assert (order.key, order.holders, order.has_failed) == ({"account": "acme"}, [bad.id], True)
    assert stats.to_dict()["gates"][2]["waiting"] == 1


async def test_jobs_with_a_limit_and_a_rate_are_counted_at_the_one_that_is_full(runtime):
    both = {"limit": Limit(1, name="narrow"), "rate": Rate(100, per=1)}
    first, *_ = await runtime.dispatch_many([visit(name).options(**both) for name in "abcd"])
    await doors.settle(runtime, {"a"}, blocked=3)
    [gate] = (await runtime.stats()).gates
    assert (gate.kind, gate.name, gate.holders, gate.waiting) == ("limit", "narrow", [first.id], 3)


async def test_long_lines_with_a_key_are_counted_only_so_far(client, monkeypatch):
    monkeypatch.setattr(gates, "_COUNTED_IN_ALL", 240)
    sizes = {"long": 130, "exact": 120, "short": 3}
    await client.dispatch_many(deliver(key, "") for key, n in sizes.items() for _ in range(n))
    found = {
        g.key["account"]: (g.waiting, g.has_more_waiting) for g in (await client.stats()).gates
    }
    assert found == {"long": (120, True), "exact": (120, False), "short": (3, False)}
