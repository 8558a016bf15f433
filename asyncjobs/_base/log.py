"""Events go to the application's structlog set-up if it has one, else to a standard logger."""

import contextlib
import inspect
import logging
import sys
import traceback
from collections.abc import Mapping
from typing import Any

from .text import printable

_OWN, JOBS = "asyncjobs", "asyncjobs.job"
_RECORD_ATTRIBUTES = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def enabled(level: int) -> bool:
    """Whether an event of this level would be kept. Ask once for many events."""
    if not uses_structlog():
        return _standard(_OWN).isEnabledFor(level)
    logger = _structured(_OWN)
    check = getattr(logger, "is_enabled_for", None) or getattr(logger, "isEnabledFor", None)
    try:
        return check is None or bool(check(level))
    except AttributeError:  # a wrapper that passes every name on to a logger without levels
        return True


def event(
    level: int, name: str, /, *, exc_info: BaseException | Any = None, **fields: object
) -> None:
    """For a traceback whose exception is gone, pass its text as the field `exception`."""
    # A broken processor or a closed stream must not cost a job its outcome.
    with contextlib.suppress(Exception):
        if not uses_structlog():
            _record(_OWN, level, name, exc_info, fields)
            return
        if exc_info is not None:  # as text too, for a set-up that renders no exceptions
            fields |= {"exc_info": exc_info, "exception": _trace(exc_info)}
        for key, value in fields.items():
            if isinstance(value, str):
                fields[key] = printable(value, multiline=key == "exception")
        getattr(_structured(_OWN), logging.getLevelName(level).lower())(name, **fields)


def bound_logger(**fields: object) -> Any:
    """A structlog logger for a job's own use."""
    if uses_structlog():
        return _structured(JOBS).bind(**fields)
    import structlog

    wrapper = structlog.make_filtering_bound_logger(logging.NOTSET)
    return structlog.wrap_logger(_standard(JOBS), [_to_standard], wrapper).bind(**fields)


def uses_structlog() -> bool:
    # structlog is slow to import, and an application that configured it has imported it.
    structlog = sys.modules.get("structlog")
    is_configured = getattr(structlog, "is_configured", None)  # absent while it is being imported
    return bool(is_configured and is_configured())


def _structured(name: str) -> Any:
    import structlog

    # Events are not awaited, and some come from threads, so `AsyncBoundLogger` cannot take them.
    wrapper = structlog.get_config()["wrapper_class"]
    if inspect.iscoroutinefunction(getattr(wrapper, "info", None)):
        wrapper = structlog.stdlib.BoundLogger
    return structlog.wrap_logger(None, wrapper_class=wrapper, logger_factory_args=[name]).bind()


def _standard(name: str) -> logging.Logger:
    """Only the application registers our loggers, as `dictConfig` disables those that it finds."""
    if _OWN in logging.root.manager.loggerDict:
        return logging.getLogger(name)
    logger = logging.Logger(name)
    logger.parent = logging.root
    return logger


def _to_standard(_logger: object, method: str, fields: Any) -> Any:
    """The last of structlog's processors."""
    import structlog

    error = fields.pop("exc_info", None)
    if not isinstance(error, BaseException | None):
        error = error[1] if isinstance(error, tuple) else sys.exception() if error else None
    level = logging.getLevelNamesMapping().get(method.upper(), logging.ERROR)
    _record(JOBS, level, str(fields.pop("event", "")), error, fields)
    raise structlog.DropEvent


def _record(
    to: str, level: int, name: str, error: BaseException | None, fields: Mapping[str, Any]
) -> None:
    """The fields are in the message, for plain formats, and are attributes, for structured ones."""
    if not (logger := _standard(to)).isEnabledFor(level):
        return
    extra = {f"{key}_" if key in _RECORD_ATTRIBUTES else key: fields[key] for key in fields}
    shown = {key: printable(repr(value)) for key, value in fields.items() if key != "exception"}
    template = "\0".join([printable(name), *map(printable, shown)]).replace("%", "%%")
    start, *keys = template.split("\0")
    caller = sys._getframe(1)
    while caller.f_back and caller.f_globals.get("__name__", "").startswith(
        ("structlog", __name__)
    ):
        caller = caller.f_back
    record = logger.makeRecord(
        to,
        level,
        caller.f_code.co_filename,
        caller.f_lineno,
        " ".join([start, *(f"{key}=%s" for key in keys)]) if keys else printable(name),
        tuple(shown.values()),
        None if error is None else (type(error), error, error.__traceback__),
        caller.f_code.co_name,
        {"event": name, **extra},
    )
    if trace := extra.get("exception") if error is None else _trace(error):
        record.exc_text = printable(str(trace), multiline=True)
    logger.handle(record)


def _trace(error: BaseException) -> str:
    return "".join(traceback.format_exception(error)).rstrip()
