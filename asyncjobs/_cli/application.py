"""Importing the APP that a user names, and finding its runtime."""

import contextlib
import importlib
import os
import sys
import sysconfig
import traceback
from functools import reduce
from pathlib import Path
from types import ModuleType

from .._base.snapshot import failure_from
from .._base.text import nearest
from .._plans.job import module_name_of
from .._runtime.runtime import Runtime
from .errors import CommandError

_FORMS = "write module:attribute or file.py[:attribute], such as app:runtime"
_NOT_THE_USERS = (
    "<",
    str(Path(__file__).parents[1]) + os.sep,
    *(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib")),
)


def load_runtime(app: str) -> Runtime:
    source, attribute = _split(app)
    module = _import_file(Path(source)) if _is_file(source) else _import(source, Path.cwd())
    runtimes = {name: each for name, each in vars(module).items() if isinstance(each, Runtime)}
    if attribute:
        try:
            found = reduce(getattr, attribute.split("."), module)
        except AttributeError:
            hint = nearest(attribute, runtimes) if runtimes else "and it has no Runtime"
            raise CommandError(f"{source} has no {attribute!r}; {hint}") from None
        if not isinstance(found, Runtime):
            hint = f"; write {source}:{next(iter(runtimes))}" if runtimes else ""
            raise CommandError(f"{app} is a {type(found).__name__}, not a Runtime{hint}")
        return found
    if "runtime" in runtimes or len(set(runtimes.values())) == 1:
        return runtimes.get("runtime") or next(iter(runtimes.values()))
    if runtimes:
        choices = " or ".join(f"{source}:{name}" for name in runtimes)
        raise CommandError(f"{source} has several runtimes: write {choices}")
    raise CommandError(f'{source} has no Runtime: add `runtime = Runtime("jobs.db")` to it')


def source_folders(app: str) -> list[Path]:
    """Where the application's own code is."""
    source, here = _split(app)[0], Path.cwd()
    if not _is_file(source) or not Path(source).is_file():
        return [here]
    folder = module_name_of(Path(source))[0].resolve()
    return [here] if folder.is_relative_to(here) else [folder]


def _split(app: str) -> tuple[str, str]:
    drive, rest = os.path.splitdrive(app)
    if not os.path.isabs(drive + rest):  # a:runtime names a module
        drive, rest = "", app
    source, _, attribute = rest.partition(":")
    source = drive + source
    if not source or ":" in attribute or "/" in attribute:
        raise CommandError(f"{app!r} is not an APP: {_FORMS}")
    if not _is_file(source) and not all(source.split(".")):
        raise CommandError(f"{source!r} is not a module's name: {_FORMS}")
    return source, attribute


def _is_file(source: str) -> bool:
    return source.endswith(".py") or bool(os.path.dirname(source))


def _import_file(file: Path) -> ModuleType:
    """Under the name that its jobs have when it is run as a script, or imported by others."""
    if not file.is_file():
        raise CommandError(f"there is no file {file}: {_FORMS}")
    if file.suffix != ".py" or "." in file.stem:
        raise CommandError(f"Python cannot import {file}: its name must end in .py, its only dot")
    folder, name = module_name_of(Path(os.path.abspath(file)))
    module = _import(name.removesuffix(".__init__"), folder)
    if not file.samefile(getattr(module, "__file__", None) or os.devnull):
        raise CommandError(f"{file} has the name of another module, {name}: rename it")
    return module


def _import(name: str, folder: Path) -> ModuleType:
    # As under `python -m`, so that both ways to start the command line find the same modules.
    sys.path[:0] = dict.fromkeys([str(folder), os.getcwd()])
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise CommandError(f"there is no module {name} in {folder}: {_FORMS}") from None
        raise CommandError(
            f"cannot import {name}: {failure_from(error, name)}{_place_of(error)}"
        ) from None


def _place_of(error: BaseException) -> str:
    """The last line of the user's own code that was running."""
    if isinstance(error, SyntaxError) and error.filename:
        return ""  # its message has the place
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith(_NOT_THE_USERS)]
    last = (own or frames)[-1]
    file = last.filename
    with contextlib.suppress(ValueError):  # it is on another drive
        file = os.path.relpath(file)
    return f" ({file}, line {last.lineno})"
