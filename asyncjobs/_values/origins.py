"""Where a function or a class was defined, in words that are the same in every process."""

import inspect
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from types import FrameType
from typing import Any

MAIN = ("__main__", "__mp_main__")


@lru_cache(maxsize=1024)
def origin_of(defined: Any) -> str:
    return f"{_module_name(defined)}.{defined.__qualname__}"


def _module_name(defined: Any) -> str:
    """The name under which another process would import its module."""
    if defined.__module__ not in MAIN:
        return str(defined.__module__)
    scope = getattr(inspect.unwrap(defined), "__globals__", None) or vars(sys.modules["__main__"])
    if scope.get("__spec__") is not None:
        return str(scope["__spec__"].name)
    return module_name_of(Path(scope["__file__"]))[1] if "__file__" in scope else "__main__"


def module_name_of(file: Path) -> tuple[Path, str]:
    """The folder to import a source file from, and its dotted name there."""
    folder = file.absolute().parent
    parts = [file.stem]
    while (folder / "__init__.py").exists():
        parts.insert(0, folder.name)
        folder = folder.parent
    return folder, ".".join(parts)


def callers() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        yield frame


def defining_frame(function: Callable[..., Any]) -> FrameType | None:
    """The running code that holds this function's `def`, unless it has returned."""
    code = getattr(function, "__code__", function)
    return next((f for f in callers() if any(each is code for each in f.f_code.co_consts)), None)
