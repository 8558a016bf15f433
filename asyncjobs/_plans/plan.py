"""What all plans share: options, callbacks, and comparing by value."""

import copy
import inspect
import sys
from collections.abc import Generator, Hashable, Iterator
from contextvars import ContextVar
from typing import Any, ClassVar, NamedTuple, Self, Unpack

from .._base.errors import InvalidPlan
from .._rules.spec import MAX_DEPTH, Kind, Role
from .options import CALL_ONLY, PlanOptions, checked

_ROLES: tuple[Role, ...] = ("then", "catch", "finally", "undo")

in_workflow = ContextVar("asyncjobs.in_workflow", default=False)


class Awaited(NamedTuple):
    """What a workflow's coroutine yields."""

    plan: Plan[Any]
    handling: BaseException | None
    """The exception in whose `except` or `finally` the `await` stands."""


class Plan[R]:
    """An immutable description of work whose result is an `R`. Nothing runs until dispatch."""

    kind: ClassVar[Kind]
    name: str

    # Defaults on the class keep a bare call, the commonest plan, cheap to make.
    _options: dict[str, Any] = {}  # noqa: RUF012 - replaced, never changed
    _callbacks: tuple[tuple[Role, Plan[Any]], ...] = ()
    _fields: dict[str, Any] = {}  # noqa: RUF012
    """What its kind adds to its stored `Spec`."""
    _depth = 0
    _weight: float = 1
    """About how many rows it takes, large arguments counting as many; infinite if it is lazy."""

    def options(self, **options: Unpack[PlanOptions]) -> Self:
        """A copy with these options. None takes an option away again."""
        merged = self._options | checked(options, PlanOptions, "options()")
        changed = copy.copy(self)
        changed._options = {name: value for name, value in merged.items() if value is not None}
        if "delay" in changed._options and "at" in changed._options:
            raise InvalidPlan("a plan starts after a delay or at an instant: give only one")
        changed._check_options()
        return changed

    def then(self, plan: Plan[Any]) -> Self:
        """A copy that runs `plan` after completing with no `Failure` in its own result."""
        return self._with_callback("then", plan)

    def catch(self, plan: Plan[Any]) -> Self:
        """A copy that runs `plan` after failing, or completing with a `Failure` in its result."""
        return self._with_callback("catch", plan)

    def finally_(self, plan: Plan[Any]) -> Self:
        """A copy that runs `plan` last, shielded, whether it completed, failed or was cancelled."""
        return self._with_callback("finally", plan)

    def undo(self, plan: Plan[Any]) -> Self:
        """A copy that runs `plan`, shielded, if it completed and a plan around it then does not.

        `plan` gets the result as `PREVIOUS`. Undos run latest first.
        """
        if any(role == "undo" for role, _ in self._callbacks):
            raise InvalidPlan(f"{self.name} has an undo already: write undo(chain(first, second))")
        return self._with_callback("undo", plan)

    @property
    def callbacks(self) -> tuple[tuple[Role, Plan[Any]], ...]:
        """Pairs of `"then"`, `"catch"`, `"finally"` or `"undo"` and a plan, in that order."""
        return self._callbacks

    @property
    def members(self) -> tuple[Plan[Any], ...]:
        """The plans directly inside this one, callbacks apart."""
        return ()

    def to_mermaid(self) -> str:
        """This plan as the text of a Mermaid flowchart."""
        from .mermaid import draw

        return draw(self)

    def _with_callback(self, role: Role, plan: Plan[Any]) -> Self:
        changed = copy.copy(self)
        changed._enclose((require_plan(plan, f"{role}()"),))
        callbacks = (*self._callbacks, (role, plan))
        changed._callbacks = tuple(sorted(callbacks, key=lambda pair: _ROLES.index(pair[0])))
        return changed

    def _enclose(self, plans: tuple[Plan[Any], ...]) -> None:
        self._weight += sum([plan._weight for plan in plans])
        self._depth = max(self._depth, 1 + max([plan._depth for plan in plans], default=0))
        check_depth(self._depth)

    def _check_options(self) -> None:
        for option in CALL_ONLY:
            if option in self._options:
                raise InvalidPlan(f"{option} is an option of a call: set it on the jobs inside")
        limit = self._options.get("limit")
        if limit and (limit.key or not limit.name):
            raise InvalidPlan(
                f"a {self.kind} has no parameters, so its limit takes a name and no key: "
                'write Limit(1, name=f"import:{tenant}")'
            )
        rate = self._options.get("rate")
        if rate and (rate.key or rate.cost or not rate.name):
            raise InvalidPlan(
                f"a {self.kind} has no parameters, so its rate takes a name, and no key or cost: "
                'write Rate(10, per=60, name="imports")'
            )

    def _contents(self) -> Hashable:
        """What tells this plan from others of its kind, options and callbacks apart."""
        raise NotImplementedError

    def _describe(self) -> str:
        raise NotImplementedError

    def _value(self) -> Hashable:
        options = tuple(sorted(self._options.items()))
        return self.kind, self.name, self._contents(), options, self._callbacks

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Plan) and self._value() == other._value()

    def __hash__(self) -> int:
        return hash(self._value())

    def __repr__(self) -> str:
        text = self._describe()
        if self._options:
            text += f".options({', '.join(f'{k}={v!r}' for k, v in self._options.items())})"
        for role, plan in self._callbacks:
            text += f".{'finally_' if role == 'finally' else role}({plan!r})"
        return text

    def __await__(self) -> Generator[Any, Any, R]:
        if not in_workflow.get():
            raise TypeError(
                f"{self.name} is a plan, which only a @workflow can await. Dispatch it: "
                "`await runtime.run(plan)`, or `handle = await runtime.dispatch(plan)`"
            )
        result: R = yield Awaited(self, sys.exception())
        return result


def require_plan(value: object, where: str) -> Plan[Any]:
    if isinstance(value, Plan):
        return value
    if inspect.iscoroutine(value):
        value.close()
        hint = f"put @job on {value.__qualname__}"
    elif hasattr(value, "fn"):
        hint = f"call the job, as in {getattr(value, '__name__', 'job')}(...)"
    elif isinstance(value, list | tuple | set | Iterator):
        hint = "write chain(*plans) or batch(plans)"
    elif isinstance(value, dict):
        hint = "write chain(*plans.values()) or batch(list(plans.values()))"
    else:
        hint = "call a function that has @job on it"
    raise TypeError(f"{where} takes a plan, not a {type(value).__name__}: {hint}")


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InvalidPlan(
            f"plans nest at most {MAX_DEPTH} deep, those that jobs return included: "
            "give all steps to one chain(*steps), or loop with a flow"
        )
