"""From the controls of a plan to the gates that it must pass."""

from typing import Any

from msgspec.structs import replace

from .._base.time import micros
from .._rules.spec import (
    AnyGate,
    CollectGate,
    DebounceGate,
    LimitGate,
    OrderGate,
    RateGate,
    TurnstileGate,
    UniqueGate,
)
from .._values.digest import digest
from .job import Call, Collecting
from .plan import Plan


def gates_of(plan: Plan[Any], queue: str) -> tuple[AnyGate, ...]:
    """Always in this order, so that two jobs never wait for each other's permits."""
    limit, rate = plan._options.get("limit"), plan._options.get("rate")
    gates: list[AnyGate] = []
    if is_call := isinstance(plan, Call):
        limit, rate = limit or plan.job.limit, rate or plan.job.rate
        gates += _own_gates(plan)
    if limit:
        gates.append(LimitGate(_name("limit", plan, limit.name, limit.key), limit.n, key=limit.key))
    if rate:
        name = _name("rate", plan, rate.name, rate.key)
        cost = plan._cost(rate) if isinstance(plan, Call) else 1
        gates.append(RateGate(name, rate.n, cost, rate.key, micros(rate.per)))
    if limit and rate and is_call:
        both = digest([gate.name for gate in gates[-2:]])
        gates.insert(-2, TurnstileGate(f"turnstile::{both}", limit.n))
    if isinstance(plan, Call) and (collecting := plan.job.collecting):
        # One call passes the other gates for all that run with it, so they must have the same.
        alike = [queue, plan._options.get("timeout"), *(gate.name for gate in gates)]
        gate = CollectGate(f"collect:{digest(alike)}:{_first_name(plan)}", most=collecting.size)
        # A key of PREVIOUS is known only to the worker that gets the call, so that must be soon.
        is_known = plan._group is not None or collecting.key is None
        gates.insert(0, for_group(gate, plan._group or "", collecting) if is_known else gate)
    return tuple(gates)


def for_group(gate: CollectGate, group: str, collecting: Collecting) -> CollectGate:
    """The gate at which calls like those at another gather, if their items are in this group."""
    kind, alike, name = gate.name.split(":", 2)
    name = f"{kind}:{alike.partition('/')[0]}/{group}:{name}"
    return replace(gate, name=name, within=micros(collecting.within))


def unique_gate(call: Call[Any]) -> UniqueGate | DebounceGate:
    """That of a unique or a debounced call. One that comes during a run waits for its end."""
    job = call.job
    key = job.debounce.key if job.debounce else () if isinstance(job.unique, bool) else job.unique
    is_all = job.unique is True or (job.debounce is not None and not key)
    kind, control = (DebounceGate, "debounced") if job.debounce else (UniqueGate, "unique")
    return kind(_name(control, call, None, None if is_all else key), key=key)


def _own_gates(call: Call[Any]) -> list[AnyGate]:
    """A job has at most one of these."""
    job = call.job
    if job.unique or job.debounce:
        return [unique_gate(call)]
    if order := job.ordered:
        name = _name("ordered", call, order.name, order.key)
        return [OrderGate(name, key=order.key, skip_failed=order.skip_failed)]
    return []


def _name(control: str, plan: Plan[Any], name: str | None, key: tuple[str, ...] | None) -> str:
    """A `key` of None is all the arguments."""
    if not isinstance(plan, Call):
        return f"{control}::{name}"
    return f"{control}:{'' if key == () else plan._digest(key)}:{name or _first_name(plan)}"


def _first_name(call: Call[Any]) -> str:
    """A renamed job keeps the gates that it had."""
    return (*call.job.aliases, call.name)[0]
