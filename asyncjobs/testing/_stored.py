"""A plan for `fake` to record, from a schedule that was stored out of its sight."""

from typing import Any

import msgspec

from .._plans.containers import batch, chain
from .._plans.job import known_jobs
from .._plans.plan import Plan
from .._rules.spec import Blueprint
from .._values.markers import PREVIOUS


def plan_from(stored: Blueprint) -> Plan[Any] | None:
    """Its calls and its shape, without options. None if it has no job that is known here.

    A flow comes as a chain of its steps.
    """
    plan: Plan[Any]
    if stored.kind == "flow":
        steps = msgspec.json.decode(stored.args or "{}", type=dict[str, Blueprint])
        stored = msgspec.structs.replace(stored, members=tuple(steps.values()))
    if (job := known_jobs.get(stored.name)) is not None and not stored.members:
        named = job.signature.load(stored.args or "{}")
        args, kwargs = job.signature.spread(named | dict.fromkeys(stored.spec.previous, PREVIOUS))
        plan = job(*args, **kwargs)
    elif not (members := [each for each in map(plan_from, stored.members) if each is not None]):
        return None
    elif stored.kind == "batch":
        plan = batch(members, name=stored.name, allow_failures=stored.spec.allow_failures)
    else:
        plan = chain(*members, name=stored.name)
    for role, callback in zip(stored.spec.callbacks, map(plan_from, stored.callbacks), strict=True):
        if callback is not None:
            plan = plan._with_callback(role, callback)
    return plan
