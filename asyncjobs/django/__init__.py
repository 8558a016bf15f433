"""The Django app: `runtime`, `manage.py asyncjobs`, the dashboard's `urls`, and a task `Backend`.

Django imports this before its settings are ready, so the names are looked up when asked for.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .._runtime.runtime import Runtime
    from ._backend import Backend

    runtime: Runtime

__all__ = ["Backend", "runtime"]


def __getattr__(name: str) -> Any:
    if name == "runtime":
        from ._runtime import site_runtime

        return site_runtime()
    if name == "Backend":
        from ._backend import Backend

        return Backend
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
