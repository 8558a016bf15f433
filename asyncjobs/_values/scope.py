"""Evaluating a function's annotations, which may be text."""

import inspect
import re
import types
import typing
from annotationlib import Format
from collections.abc import Callable
from typing import Any

from .annotations import walk
from .origins import defining_frame


class Scope:
    """The names that a function's annotations can refer to. Make it where the function is."""

    def __init__(self, function: Callable[..., Any]) -> None:
        function = inspect.unwrap(function)
        self._globals = getattr(function, "__globals__", {})
        generics = {each.__name__: each for each in getattr(function, "__type_params__", ())}
        self._locals = _enclosing_names(function) | generics

    def evaluate(self, annotation: Any) -> Any:
        """Raises `NameError` for a name that is not defined, or not yet."""
        if annotation is inspect.Parameter.empty:
            return Any
        holder = types.SimpleNamespace(__annotations__={"": annotation})
        hint = typing.get_type_hints(holder, self._globals, self._locals, include_extras=True)[""]
        walk(hint, fields=False)  # a `type` alias is not evaluated until it is looked into
        return hint


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def _enclosing_names(function: Callable[..., Any]) -> dict[str, Any]:
    """For a function that is being defined inside another, the locals that it mentions."""
    if "<locals>" not in function.__qualname__ or not hasattr(function, "__code__"):
        return {}
    signature = signature_of(function)
    written = [signature.return_annotation, *(p.annotation for p in signature.parameters.values())]
    mentioned = re.findall(r"\w+", str(written))
    frame = defining_frame(function)
    names = frame.f_locals if frame else {}
    return {name: names[name] for name in mentioned if name in names}
