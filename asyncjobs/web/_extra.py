"""The error for a dashboard whose packages are not installed."""

import contextlib
from collections.abc import Iterator


@contextlib.contextmanager
def needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(
            f"the dashboard needs {error.name}: install asyncjobs-runtime with its `web` extra, "
            'as in `pip install ".[web]"` in its checkout'
        ) from None
