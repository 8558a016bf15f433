"""A mistake is refused where it is written, with the nearest valid choice."""

import re

import pytest

from asyncjobs import (
    PREVIOUS,
    Inject,
    InvalidArguments,
    InvalidPlan,
    Limit,
    Rate,
    Runtime,
    batch,
    job,
)


async def send(account: str, amount: int) -> None: ...


@job(limit=Limit(1, key=("account",)))
async def pay(account: str, amount: int) -> None: ...


CALL = pay("a", 1)


def schedule(when="@daily", plan=CALL, **options):
    Runtime(":memory:").schedule(when, plan, **options)


def declare_twice(**changes):
    runtime = Runtime(":memory:")
    runtime.schedule("@daily", CALL, name="x")
    runtime.schedule("@daily", CALL, name="x")
    runtime.schedule(**{"when": "@daily", "plan": CALL, "name": "x", **changes})


def positional(db=Inject(dict)): ...


MISTAKES = [
    (lambda: job(unique="acount")(send), "did you mean 'account'?"),
    (lambda: job(limit=Limit(1, key=("account", "amonut")))(send), "did you mean 'amount'?"),
    (lambda: job(rate=Rate(1, 1, key="zzz"))(send), "choose from 'account', 'amount'"),
    (lambda: CALL.options(limit=Limit(1, key="acount")), "did you mean 'account'?"),
    (lambda: job(uniqe=True), "did you mean 'unique'?"),
    (lambda: job(limit=5), "write limit=Limit(5)"),
    (lambda: job(middleware=["m"]), "async def m(context, call_next)"),
    (lambda: pay(PREVIOUS, 1), "cannot be PREVIOUS"),
    (lambda: batch([]).options(limit=Limit(1)), "takes a name and no key"),
    (lambda: Limit(0), "must be from 1"),
    (lambda: Limit(1, key=()), "names no parameter"),
    (lambda: Limit(1, key=5), "a parameter's name"),
    (lambda: Rate(1, per=0), "must be above 0"),
    (lambda: Rate(1, per="1m"), "seconds or a timedelta"),
    (lambda: Inject(dict, scope="runtme"), "did you mean 'runtime'?"),
    (lambda: Inject({}), "no call"),
    (lambda: job(positional), "keyword"),
    (lambda: schedule("@dayly"), "did you mean '@daily'?"),
    (lambda: schedule("hourly"), "did you mean '@hourly'?"),
    (lambda: schedule("0 0 * * * *"), "not five cron fields"),
    (lambda: schedule("61 * * * *"), "bad minute"),
    (lambda: schedule("0 0 30 2 *"), "day"),
    (lambda: schedule(0), "must be above 0"),
    (lambda: schedule(tz="Europe/Berln"), "did you mean 'Europe/Berlin'?"),
    (lambda: schedule(tz="tokyo"), "did you mean 'Asia/Tokyo'?"),
    (lambda: schedule(tz="../etc"), "no time zone"),
    (lambda: schedule(catch_up="al"), "did you mean 'all'?"),
    (lambda: schedule(overlap="no"), "write overlap=True"),
    (lambda: schedule(plan=pay), "call the job"),
    (lambda: schedule(plan=pay("a", PREVIOUS)), "nothing comes before it"),
    (lambda: schedule(plan=batch(iter([]))), "lazy"),
    (lambda: declare_twice(when="@hourly"), "another schedule is named 'x'"),
    (lambda: declare_twice(catch_up="all"), "another schedule is named 'x'"),
]


@pytest.mark.parametrize(("mistake", "hint"), MISTAKES, ids=[hint for _, hint in MISTAKES])
def test_a_mistake_is_refused_with_a_hint(mistake, hint):
    errors = InvalidPlan, InvalidArguments, TypeError, ValueError
    with pytest.raises(errors, match=re.escape(hint)):
        mistake()
