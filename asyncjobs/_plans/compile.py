"""From plans to blueprints, with the checks that depend on where a plan stands."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from .._base.errors import InvalidPlan
from .._base.time import instant, micros
from .._rules.node import Node
from .._rules.spec import FAILED_EXIT, PLAIN, Blueprint, Gate, Spec
from .._values.digest import digest
from .containers import Batch
from .flow import Flow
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

    def inside(self, spec: Spec, *, has_input: bool = False, holds_gates: bool = True) -> Setting:
        """The setting for the members of a plan that stands here and has this `spec`."""
        gates = self.gates
        if spec.gates and holds_gates:
            gates |= {gate.name for gate in spec.gates}
        has_input = has_input or self.has_input
        return Setting(spec.queue, spec.priority, has_input, self.depth + 1, gates)

    def after_a_step(self) -> Setting:
        return self if self.has_input else replace(self, has_input=True)


TOP = Setting()


def compile_plan(plan: Plan[Any], setting: Setting = TOP) -> Blueprint:
    """The blueprint of a plan that holds no lazy batch."""
    blueprint = outline(plan, setting)
    if blueprint.spec is PLAIN:
        return blueprint
    if isinstance(plan, Flow):
        blueprint.args = _compile_steps(plan, setting.inside(blueprint.spec))
    elif plan.kind != "job":
        first, later = member_settings(blueprint, setting)
        members = [compile_plan(m, later if i else first) for i, m in enumerate(plan.members)]
        set_members(blueprint, members)
    if plan._callbacks:
        settings = callback_settings(blueprint, setting)
        callbacks = zip(plan._callbacks, settings, strict=True)
        set_callbacks(blueprint, [compile_plan(each, where) for (_, each), where in callbacks])
    return blueprint


def outline(plan: Plan[Any], setting: Setting) -> Blueprint:
    """The blueprint of the plan itself, without its members and callbacks."""
    if setting.depth:
        check_depth(setting.depth + plan._depth)
    if not isinstance(plan, Call):
        spec = _spec(plan, setting)
        queue, priority = spec.queue or DEFAULT_QUEUE, spec.priority or 0
        return Blueprint(plan.kind, plan.name, queue, priority, spec, jobs=0)

    job = plan.job
    if plan._previous and not setting.has_input:
        raise InvalidPlan(
            f"{job.name} takes PREVIOUS, but nothing comes before it: "
            "put it after a step of a chain"
        )
    if known_jobs[job.name] is not job and getattr(job.fn, "__closure__", None):
        raise InvalidPlan(
            f"a later job took the name {job.name!r} and would run instead of this one: "
            "give each job that a function makes its own, with @job(name=...)"
        )
    is_plain = not (plan._options or plan._callbacks or plan._previous or job.is_gated)
    if is_plain and setting.queue is None and setting.priority is None:
        queue, priority = job.queue or DEFAULT_QUEUE, job.priority or 0
        return Blueprint("job", job.name, queue, priority, PLAIN, plan._stored)
    queue = plan._options.get("queue") or job.queue or setting.queue or DEFAULT_QUEUE
    own = plan._options.get("priority", job.priority)
    priority = (setting.priority or 0) if own is None else own
    return Blueprint("job", job.name, queue, priority, _spec(plan, setting), plan._stored)


def member_settings(blueprint: Blueprint, setting: Setting) -> tuple[Setting, Setting]:
    """The settings for a chain's or batch's first member, and for the later ones."""
    first = setting.inside(blueprint.spec)
    return first, first.after_a_step() if blueprint.kind == "chain" else first


def callback_settings(blueprint: Blueprint, setting: Setting) -> list[Setting]:
    roles = blueprint.spec.callbacks
    return [
        setting.inside(
            blueprint.spec,
            has_input=role == "then" or (role == "catch" and "catch" in roles[:index]),
            holds_gates=blueprint.kind != "job",
        )
        for index, role in enumerate(roles)
    ]


def setting_below(node: Node) -> Setting:
    """The setting for a plan that is added to this batch, or returned by this job."""
    path = node.path()
    follows_a_step = any(n.up is not None and n.up.kind == "chain" and n.position > 0 for n in path)
    held = frozenset(gate.name for n in path if n.kind != "job" for gate in n.spec.gates)
    has_input = node.state.input is not None or follows_a_step
    return Setting(node.spec.queue, node.spec.priority, has_input, len(path), held)


def set_members(blueprint: Blueprint, members: Sequence[Blueprint]) -> None:
    blueprint.members = tuple(members)
    blueprint.jobs += sum([member.jobs for member in members])
    blueprint.nodes += sum([member.nodes for member in members])


def set_callbacks(blueprint: Blueprint, callbacks: Sequence[Blueprint]) -> None:
    blueprint.callbacks = tuple(callbacks)
    blueprint.nodes += sum([callback.nodes for callback in callbacks])


def fingerprint(plan: Plan[Any]) -> str:
    """The same for equal plans in any process. A lazy batch's members do not count."""
    if isinstance(plan, Call):
        contents: Any = plan._digest()
    else:
        lazy = isinstance(plan, Batch) and plan.is_lazy
        contents = None if lazy else [fingerprint(member) for member in plan.members]
    callbacks = [fingerprint(callback) for _, callback in plan._callbacks]
    # Without the defaults, so that a release that adds an option leaves stored keys valid.
    options = msgspec.to_builtins(_spec(plan, TOP))
    return digest([plan.kind, plan.name, contents, options, callbacks])


def twin_key(plan: Plan[Any]) -> str | None:
    """What a bare call of a unique job has in common with those that it must not repeat."""
    if isinstance(plan, Call) and plan.job.unique and not plan._callbacks:
        return _unique_gate(plan).name
    return None


def _compile_steps(flow: Flow[Any], setting: Setting) -> str:
    # After a failed step, PREVIOUS is that step's own input, which the first step may lack.
    like_first = flow._reachable(lambda route: [dict(route.on).get(FAILED_EXIT)])
    later = setting.after_a_step()
    steps = {
        step.name: compile_plan(step.plan, setting if step.name in like_first else later)
        for step in flow.steps
    }
    return msgspec.json.encode(steps).decode()


def _spec(plan: Plan[Any], setting: Setting) -> Spec:
    fields = {"queue": setting.queue, "priority": setting.priority, **plan._options}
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

    limit = fields.pop("limit", None)
    if isinstance(plan, Call):
        fields["previous"] = plan._previous
        if limit or plan.job.is_gated:
            fields["gates"] = _gates_of(plan)
    elif limit:
        fields["gates"] = (Gate(_gate_name("limit", limit.name), limit.n),)
    if isinstance(plan, Batch):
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


def _gates_of(call: Call[Any]) -> tuple[Gate, ...]:
    """Always in this order, so that two jobs never wait for each other's places."""
    job = call.job
    gates = [_unique_gate(call)] if job.unique else []
    if limit := call._options.get("limit", job.limit):
        key = call._digest(limit.key) if limit.key else ""
        gates.append(Gate(_gate_name("limit", limit.name or job.name, key), limit.n))
    if rate := job.rate:
        key = call._digest(rate.key) if rate.key else ""
        gates.append(Gate(_gate_name("rate", rate.name or job.name, key), rate.n, micros(rate.per)))
    if limit and rate:
        # A limit and a rate are taken together. This turnstile lets only a few at a time try.
        both = digest([gate.name for gate in gates[-2:]])
        gates.insert(-2, Gate(_gate_name("turnstile", both), limit.n))
    return tuple(gates)


def _unique_gate(call: Call[Any]) -> Gate:
    key = call.job.unique
    return Gate(
        _gate_name("unique", call.name, call._digest(None if key is True else key or ())), 1
    )


def _gate_name(control: str, name: str, key: str = "") -> str:
    return f"{control}:{key}:{name}"
