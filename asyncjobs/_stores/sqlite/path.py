"""Judging a path before SQLite touches it, since its own errors do not name the cause."""

import contextlib
import os
from pathlib import Path

from ..._base.errors import StoreError
from ..._base.text import printable


def usable_path(given: Path, *, create: bool) -> Path:
    """The real path, so that all who share a file find the same side files."""
    try:
        path = Path(os.path.realpath(given))
        problem = _problem(path, create)
    except (OSError, ValueError) as error:
        problem = f"{getattr(error, 'strerror', error)}; check the path and its permissions"
    if problem is not None:
        raise StoreError(printable(f"cannot use {given}: {problem}"))
    return path


def _problem(path: Path, create: bool) -> str | None:
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        path.stat()  # raises what the checks below would hide
    if path.is_dir():
        return f"it is a folder; name a file, such as {path / 'jobs.db'}"
    if not path.parent.is_dir():
        return f"there is no folder {path.parent}; create it, or correct the path"
    if not path.exists():
        if not create:
            return "there is no such file; check the path, or run `asyncjobs setup`"
    elif not path.is_file() or path.stat().st_size == 1:  # SQLite would overwrite a lone byte
        return "file is not a database; check the path"
    if not all(os.access(each, os.W_OK) for each in (path, path.parent) if each.exists()):
        return "it is not writable; check that the file and its folder can be written to"
    return None
