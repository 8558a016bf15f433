"""Making sure that a job's name stands for one function, in whichever process it is read."""

import contextlib
import inspect
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any

from .._values.origins import MAIN, callers, defining_frame, origin_of

Function = Callable[..., Any]


def require_own_name(fn: Function) -> None:
    """Refuse a function whose name others have too, even if this process never sees them."""
    remedy = 'write job(name="...")(function)'
    if fn.__name__ == "<lambda>" or _is_shared_method(fn):
        remedy += ", or use a `def` at module level"
    elif _is_wrapper(inspect.unwrap(fn)):
        remedy += ", or if a decorator made it, have that use functools.wraps"
    else:
        return
    raise TypeError(
        f"{fn.__qualname__} has no name that is its alone, for a worker to know it by: {remedy}"
    )


def current_import() -> ModuleSpec | None:
    """The import that is running. Reloading a module gives it a new spec."""
    scope = next((f.f_globals for f in callers() if f.f_code.co_name == "<module>"), {})
    name = scope.get("__name__")
    return scope.get("__spec__") if name in sys.modules and name not in MAIN else None


def is_redefinition(
    fn: Function, during: ModuleSpec | None, old: Function, old_during: ModuleSpec | None
) -> bool:
    """Whether it replaces `old`, as in a reloaded module, a notebook or a test that runs twice."""
    if fn == old or origin_of(fn) != origin_of(old):
        return fn == old
    if during is None or old_during is None:
        return True
    return during is not old_during and during.name == old_during.name


def _is_shared_method(fn: Function) -> bool:
    """A method of an instance, or one that its class has inherited."""
    if not inspect.ismethod(fn):
        return False
    return not (isinstance(fn.__self__, type) and fn.__name__ in vars(fn.__self__))


def _is_wrapper(fn: Function) -> bool:
    """A closure that its maker has returned, or that passes any arguments on to a function."""
    if not inspect.isfunction(fn) or not fn.__closure__ or "<locals>" not in fn.__qualname__:
        return False
    if defining_frame(fn) is None:
        return True
    if fn.__code__.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
        for cell in fn.__closure__:
            with contextlib.suppress(ValueError):  # a variable that has no value yet
                if inspect.isfunction(cell.cell_contents):
                    return True
    return False
