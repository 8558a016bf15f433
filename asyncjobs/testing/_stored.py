"""A plan for `fake` to record, from a schedule that was stored out of its sight."""

from typing import Any

import msgspec

from .._base.time import SECOND, to_datetime
from .._plans.containers import batch, chain
from .._plans.job import known_jobs
from .._plans.plan import Plan
from .._plans.race import race
from .._plans.waiting import Signal, sleep
from .._rules.spec import Blueprint
from .._values.markers import PREVIOUS


def plan_from(stored: Blueprint) -> Plan[Any] | None:
    """Its calls and its shape, without options. None if it has no job that is known here.

    A flow comes as a chain of its steps, and a wait without its type and default.
    """
    plan: Plan[Any]
    if stored.kind == "flow":
        steps = msgspec.json.decode(stored.args or "{}", type=dict[str, Blueprint])
        stored = msgspec.structs.replace(stored, members=tuple(steps.values()))
    lasts = None if stored.spec.lasts is None else stored.spec.lasts / SECOND
    if stored.kind == "sleep":
        plan = sleep(to_datetime(stored.spec.until or 0) if lasts is None else lasts)
    elif stored.kind == "wait":
        plan = Signal(stored.spec.signal, Any).wait(lasts)
    elif (job := known_jobs.get(stored.name)) is not None and not stored.members:
        named = job.signature.load(stored.args or "{}")
        args, kwargs = job.signature.spread(named | dict.fromkeys(stored.spec.previous, PREVIOUS))
        plan = job(*args, **kwargs)
    elif not (members := [each for each in map(plan_from, stored.members) if each is not None]):
        return None
    elif stored.kind == "batch":
        plan = batch(members, name=stored.name, allow_failures=stored.spec.allow_failures)
    elif stored.kind == "race":
        plan = race(members, name=stored.name)
    else:
        plan = chain(*members, name=stored.name)
    for role, callback in zip(stored.spec.callbacks, map(plan_from, stored.callbacks), strict=True):
        if callback is not None:
            plan = plan._with_callback(role, callback)
    return plan
