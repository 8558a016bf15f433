"""Exceptions and log fields on their way from a child process, where pickle alone falls short."""

import ast
import contextlib
import pickle
import traceback
from types import TracebackType
from typing import Any

from .._base.snapshot import text_of

_LONGEST_CHAIN = 50


class Parcel:
    """Any value. One that pickle cannot carry arrives as its `repr`."""

    def __init__(self, value: object) -> None:
        self._pickled, self._text = b"", f"<{type(value).__name__}>"
        with contextlib.suppress(Exception):
            self._pickled = pickle.dumps(value)
        with contextlib.suppress(Exception):
            self._text = repr(value)[:10_000]

    def open(self) -> Any:
        try:
            return pickle.loads(self._pickled)
        except Exception:
            return self._text


class ErrorParcel:
    """An exception with its class, message, attributes, frames and causes.

    Pickle drops the last two, and passes the finished message to `__init__` again.
    """

    def __init__(self, error: BaseException, outer: tuple[int, ...] = ()) -> None:
        def linked(other: BaseException | None) -> ErrorParcel | None:
            is_end = id(other) in outer or len(outer) > _LONGEST_CHAIN
            return None if other is None or is_end else ErrorParcel(other, outer)

        kind, outer = type(error), (*outer, id(error))
        self._name, self._module, self._message = kind.__name__, kind.__module__, text_of(error)
        self._kinds = [Parcel(each) for each in kind.__mro__ if issubclass(each, BaseException)]
        self._attributes = {name: Parcel(value) for name, value in vars(error).items()}
        self._members = []
        if isinstance(error, BaseExceptionGroup):
            self._whole, self._args = Parcel(None), [Parcel(error.message)]
            self._members = [ErrorParcel(each, outer) for each in error.exceptions]
        else:
            self._whole, self._args = Parcel(error), [Parcel(each) for each in error.args]
        self._cause = linked(error.__cause__)
        self._context = None if error.__suppress_context__ else linked(error.__context__)
        frames = error.__traceback__
        places = zip(traceback.walk_tb(frames), traceback.extract_tb(frames), strict=False)
        self._frames = [
            (frame.f_globals.get("__name__", ""), place.filename, place.name, _span(place))
            for (frame, _), place in places
        ]

    def open(self) -> BaseException:
        error, frames = self._revive(), None
        for module, file, function, span in reversed(self._frames):
            frames = _frame_at(module, file, function, span, frames)
        # Not `error.x = ...`, which a frozen dataclass refuses.
        object.__setattr__(error, "__traceback__", frames)
        for name, link in ("__cause__", self._cause), ("__context__", self._context):
            if link is not None:
                object.__setattr__(error, name, link.open())
        return error

    def _revive(self) -> BaseException:
        """As pickle has it; or without its `__init__`; or as a subclass that knows the message."""
        args = [each.open() for each in self._args]
        args += [[each.open() for each in self._members]] if self._members else []

        def bare(kind: type[BaseException]) -> BaseException:
            base: Any = next(each for each in kind.__mro__ if each.__module__ == "builtins")
            error: BaseException = base.__new__(kind, *args)
            base.__init__(error, *args)
            vars(error).update({name: each.open() for name, each in self._attributes.items()})
            return error

        for make in self._whole.open, lambda: bare(self._kinds[0].open()):
            with contextlib.suppress(Exception):
                error: BaseException = make()
                if type(error).__name__ == self._name and text_of(error) == self._message:
                    return error
        namespace = {"__module__": self._module, "__str__": lambda _: self._message}
        for kind in self._kinds:
            with contextlib.suppress(Exception):
                return bare(type(self._name, (kind.open(),), namespace))
        raise AssertionError("BaseException takes any arguments")


def _span(place: traceback.FrameSummary) -> dict[str, Any]:
    line = place.lineno or 1
    columns = {"col_offset": place.colno or 0, "end_col_offset": place.end_colno or 0}
    return {"lineno": line, "end_lineno": place.end_lineno or line, **columns}


def _frame_at(
    module: str, file: str, function: str, span: dict[str, Any], below: TracebackType | None
) -> TracebackType:
    """Only running code makes a frame, so this runs a `raise` that claims to stand there."""
    tree = ast.Module([ast.Raise(ast.Name("Exception", ast.Load(), **span), **span)], [])
    code = compile(tree, file, "exec").replace(co_name=function)
    try:
        exec(code, {"__name__": module}, {})
    except Exception as error:
        made: Any = error.__traceback__
    return TracebackType(below, made.tb_next.tb_frame, made.tb_next.tb_lasti, span["lineno"])
