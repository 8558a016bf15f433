"""Events go to the application's structlog set-up if it has one, else to a standard logger."""

import contextlib
import logging
import sys
from typing import Any

from .text import printable

_standard = logging.getLogger("asyncjobs")


def _configured_structlog() -> Any:
    # structlog is slow to import, and an application that configured it has imported it.
    structlog = sys.modules.get("structlog")
    is_configured = getattr(structlog, "is_configured", None)  # absent while it is being imported
    return structlog if is_configured and is_configured() else None


def enabled(level: int) -> bool:
    """Whether an event of this level would be kept. Ask once for many events."""
    if (structlog := _configured_structlog()) is None:
        return _standard.isEnabledFor(level)
    logger = structlog.get_logger("asyncjobs").bind()
    check = getattr(logger, "is_enabled_for", None) or getattr(logger, "isEnabledFor", None)
    try:
        return check is None or bool(check(level))
    except AttributeError:  # a wrapper that passes every name on to a logger without levels
        return True


def event(level: int, name: str, /, **fields: object) -> None:
    if (structlog := _configured_structlog()) is not None:
        safe = {
            key: printable(value, multiline=key == "exception") if isinstance(value, str) else value
            for key, value in fields.items()
        }
        method = logging.getLevelName(level).lower()
        # A broken processor or a closed stream must not cost a job its outcome.
        with contextlib.suppress(Exception):
            getattr(structlog.get_logger("asyncjobs"), method)(name, **safe)
    elif _standard.isEnabledFor(level):
        _standard.log(level, "%s", _render(None, "", {"event": name, **fields}))


def bound_logger(**fields: object) -> Any:
    """A structlog logger for a job's own use."""
    import structlog

    if structlog.is_configured():
        return structlog.get_logger("asyncjobs.job").bind(**fields)
    return structlog.wrap_logger(
        _standard.getChild("job"),
        processors=[
            structlog.stdlib.filter_by_level,
            structlog.stdlib.PositionalArgumentsFormatter(),
            structlog.processors.format_exc_info,
            _render,
        ],
        wrapper_class=structlog.stdlib.BoundLogger,
    ).bind(**fields)


def _render(_logger: object, _method: str, fields: Any) -> str:
    name, trace = fields.pop("event", ""), fields.pop("exception", None)
    line = printable(" ".join([str(name), *(f"{key}={value!r}" for key, value in fields.items())]))
    return f"{line}\n{printable(trace, multiline=True)}" if trace else line
