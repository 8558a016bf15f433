"""From plans to blueprints, with the checks that depend on where a plan stands."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from itertools import takewhile
from typing import Any

import msgspec
from msgspec.structs import replace

from .._base.errors import InvalidPlan
from .._base.time import instant, micros
from .._rules.node import Node
from .._rules.spec import FAILED_EXIT, Blueprint, LimitGate, RateGate, Spec
from .._values.digest import digest
from .containers import Batch
from .flow import Flow
from .gates import gates_of, unique_gate
from .job import Call, known_jobs
from .plan import Plan, check_depth

DEFAULT_QUEUE = "default"


class Setting(msgspec.Struct, frozen=True, gc=False):
    """What a plan gets from the plans around it."""

    queue: str | None = None
    priority: int | None = None
    has_input: bool = False
    depth: int = 0
    gates: frozenset[str] = frozenset()
    tenant: str = ""
    is_in_batch: bool = False

    def inside(self, spec: Spec, *, has_input: bool = False, holds_gates: bool = True) -> Setting:
        """The setting for the members of a plan that stands here and has this `spec`."""
        gates = self.gates
        if spec.gates and holds_gates:
            gates |= {gate.name for gate in spec.gates if isinstance(gate, LimitGate)}
        has_input = has_input or self.has_input
        return Setting(spec.queue, spec.priority, has_input, self.depth + 1, gates, spec.tenant)

    def after_a_step(self) -> Setting:
        return self if self.has_input else replace(self, has_input=True)


TOP = Setting()


def compile_plan(plan: Plan[Any], setting: Setting = TOP) -> Blueprint:
    """The blueprint of a plan that holds no lazy batch."""
    blueprint = own_blueprint(plan, setting)
    if isinstance(plan, Flow):
        blueprint.args = _compile_steps(plan, setting.inside(blueprint.spec))
    elif not isinstance(plan, Call):
        first, later = member_settings(blueprint, setting)
        members = [compile_plan(m, later if i else first) for i, m in enumerate(plan.members)]
        set_members(blueprint, members)
    if plan._callbacks:
        settings = callback_settings(blueprint, setting)
        callbacks = zip(plan._callbacks, settings, strict=True)
        set_callbacks(blueprint, [compile_plan(each, where) for (_, each), where in callbacks])
    return blueprint


def own_blueprint(plan: Plan[Any], setting: Setting) -> Blueprint:
    """The blueprint of the plan itself, without its members and callbacks."""
    if setting.depth:
        check_depth(setting.depth + plan._depth)
    if (key := plan._options.get("key")) is not None and not setting.is_in_batch:
        raise InvalidPlan(
            f"{plan.name} has a key, which tells the members of a batch apart, but is in none: "
            "to dispatch it only once, write runtime.dispatch(plan, key=...)"
        )
    if not isinstance(plan, Call):
        spec = _spec(plan, setting)
        queue, priority = spec.queue or DEFAULT_QUEUE, spec.priority or 0
        return Blueprint(plan.kind, plan.name, queue, priority, spec, jobs=0, key=key)

    job = plan.job
    if plan._previous and not setting.has_input:
        raise InvalidPlan(
            f"{job.name} takes PREVIOUS, but nothing comes before it: "
            "put it after a step of a chain, or in a workflow pass the value itself"
        )
    if known_jobs[job.name] is not job and getattr(job.fn, "__closure__", None):
        raise InvalidPlan(
            f"a later job took the name {job.name!r} and would run instead of this one: "
            "give each job that a function makes its own, with @job(name=...)"
        )
    queue = plan._options.get("queue") or job.queue or setting.queue or DEFAULT_QUEUE
    own = plan._options.get("priority", job.priority)
    priority = (setting.priority or 0) if own is None else own
    spec = _spec(plan, setting, queue)
    return Blueprint(plan.kind, job.name, queue, priority, spec, plan._stored, key=key)


def member_settings(blueprint: Blueprint, setting: Setting) -> tuple[Setting, Setting]:
    """The settings for a chain's or batch's first member, and for the later ones."""
    first = setting.inside(blueprint.spec)
    if blueprint.kind == "batch":
        first = replace(first, is_in_batch=True)
    return first, first.after_a_step() if blueprint.kind == "chain" else first


def callback_settings(blueprint: Blueprint, setting: Setting) -> list[Setting]:
    roles = blueprint.spec.callbacks
    return [
        setting.inside(
            blueprint.spec,
            has_input=role in ("then", "undo") or (role == "catch" and "catch" in roles[:index]),
            holds_gates=blueprint.kind != "job",
        )
        for index, role in enumerate(roles)
    ]


def setting_below(node: Node) -> Setting:
    """The setting for a plan that is added to this batch, or returned by this job."""
    path = node.path()
    # A workflow has its variables, and passes no PREVIOUS on.
    near = list(takewhile(lambda each: not each.state.has_steps, path))
    follows_a_step = any(n.up is not None and n.up.kind == "chain" and n.position > 0 for n in near)
    gates = [gate for n in path if n.kind != "job" for gate in n.spec.gates]
    held = frozenset(gate.name for gate in gates if isinstance(gate, LimitGate))
    has_input = bool(near) and (node.state.input is not None or follows_a_step)
    spec, is_batch = node.spec, node.kind == "batch"
    return Setting(spec.queue, spec.priority, has_input, len(path), held, spec.tenant, is_batch)


def set_members(blueprint: Blueprint, members: Sequence[Blueprint]) -> None:
    blueprint.members = tuple(members)
    blueprint.jobs += sum([member.jobs for member in members])
    blueprint.nodes += sum([member.nodes for member in members])


def set_callbacks(blueprint: Blueprint, callbacks: Sequence[Blueprint]) -> None:
    blueprint.callbacks = tuple(callbacks)
    blueprint.nodes += sum([callback.nodes for callback in callbacks])


def unique_key(plan: Plan[Any]) -> str | None:
    """What a bare call of a unique or debounced job shares with those that it may merge with."""
    if isinstance(plan, Call) and (plan.job.unique or plan.job.debounce) and not plan._callbacks:
        return unique_gate(plan).name
    return None


def schedule_digest(plan: Plan[Any]) -> str:
    """The same for equal plans in any process. It is in the stored names of unnamed schedules."""
    members = [schedule_digest(member) for member in plan.members]
    callbacks = [schedule_digest(callback) for _, callback in plan._callbacks]
    options = msgspec.to_builtins(spec := _spec(plan, TOP))
    if spec.gates:
        options["gates"] = [
            {"name": g.name, "size": g.size}
            | ({"per": g.period} if isinstance(g, RateGate) else {})
            for g in spec.gates
        ]
    contents = plan._digest() if isinstance(plan, Call) else members
    return digest([plan.kind, plan.name, contents, options, callbacks])


def _compile_steps(flow: Flow[Any], setting: Setting) -> str:
    # After a failed step, PREVIOUS is that step's own input, which the first step may lack.
    like_first = flow._reachable(lambda route: [dict(route.on).get(FAILED_EXIT)])
    later = setting.after_a_step()
    steps = {
        step.name: compile_plan(step.plan, setting if step.name in like_first else later)
        for step in flow.steps
    }
    return msgspec.json.encode(steps).decode()


def _spec(plan: Plan[Any], setting: Setting, queue: str = DEFAULT_QUEUE) -> Spec:
    if isinstance(plan, Call) and not (plan._options or plan._callbacks or plan.job.is_gated):
        return _inherited_spec(setting.queue, setting.priority, setting.tenant, plan._previous)
    fields = {"queue": setting.queue, "priority": setting.priority, **plan._options}
    fields.setdefault("tenant", setting.tenant)
    fields |= plan._fields
    if "delay" in fields:
        fields["delay"] = micros(fields["delay"])
    if "at" in fields:
        fields["at"] = instant(fields["at"], "at")
    if isinstance(expires := fields.pop("expires", None), datetime):
        fields["expires_at"] = instant(expires, "expires")
    elif expires:
        fields["expires_after"] = micros(expires)
    if plan._callbacks:
        fields["callbacks"] = tuple([role for role, _ in plan._callbacks])

    for option in ("limit", "rate", "key"):
        fields.pop(option, None)
    fields["gates"] = gates_of(plan, queue)
    if isinstance(plan, Call):
        fields["previous"] = plan._previous
        if debounce := plan.job.debounce:
            max_wait = None if debounce.max_wait is None else micros(debounce.max_wait)
            fields["debounce"] = micros(debounce.wait), max_wait
    elif isinstance(plan, Batch):
        fields["max_failures"] = plan.max_failures
        fields["allow_failures"] = plan.allow_failures
        fields["concurrency"] = plan.concurrency
        fields["as_tuple"] = plan._as_tuple
    elif isinstance(plan, Flow):
        fields["routes"] = tuple(step.route for step in plan.steps)

    if setting.gates and any(gate.name in setting.gates for gate in fields.get("gates", ())):
        raise InvalidPlan(
            f"{plan.name} needs a limit that a plan around it holds, and could wait for ever: "
            "give the two limits different names"
        )
    return Spec(**fields)


@lru_cache(maxsize=1024)
def _inherited_spec(
    queue: str | None, priority: int | None, tenant: str, previous: tuple[str, ...]
) -> Spec:
    """Shared, so that it is hashed and encoded once."""
    return Spec(queue, priority, tenant, previous=previous)
