"""Events go to the application's structlog set-up if it has one, else to a standard logger."""

import contextlib
import inspect
import logging
import sys
from functools import lru_cache
from typing import Any

from .sentry import reported_once
from .snapshot import traceback_of
from .text import printable

OWN, JOBS = "asyncjobs", "asyncjobs.job"

_RECORD_ATTRIBUTES = {*vars(logging.makeLogRecord({})), "message", "asctime"}
_RENAMED = {f"{name}_": name for name in _RECORD_ATTRIBUTES}
_NOT_CALLERS = "structlog", __name__
_UNREPORTED = contextlib.nullcontext()
_level = logging.NOTSET


def enabled(level: int) -> bool:
    """Whether an event of this level would be kept. Ask once for many events."""
    if not has_own_structlog():
        return _is_enabled(standard(OWN), level)
    logger = _structured(OWN)
    try:
        return bool(logger.is_enabled_for(level))
    except AttributeError:  # a wrapper without levels, or one around such a logger
        return True


def event(
    level: int, name: str, /, *, exc_info: BaseException | Any = None, **fields: object
) -> None:
    """For a traceback whose exception is gone, pass its text as the field `exception`."""
    reported = reported_once(name, exc_info, fields) if level >= logging.ERROR else _UNREPORTED
    # A broken processor or a closed stream must not cost a job its outcome.
    with contextlib.suppress(Exception), reported:
        emit = to_structlog if has_own_structlog() else _to_logging
        emit(OWN, level, name, exc_info, fields)


def bound_logger(**fields: object) -> Any:
    """A structlog logger for a job's own use."""
    if has_own_structlog():
        return _structured(JOBS).bind(**fields)
    import structlog

    return structlog.wrap_logger(None, **_route_to_logging()).bind(**fields)


def standard(name: str) -> logging.Logger:
    """Only the application registers our loggers, as `dictConfig` disables those that it finds."""
    if OWN in logging.root.manager.loggerDict or name not in (OWN, JOBS):
        return logging.getLogger(name)
    return _unregistered(name, _level)


@lru_cache
def _unregistered(name: str, level: int) -> logging.Logger:
    logger = logging.Logger(name, level)
    logger.parent = logging.root
    return logger


def _is_enabled(logger: logging.Logger, level: int) -> bool:
    """`isEnabledFor` has a cache, which is cleared only for loggers that are registered."""
    is_off = logger.disabled or level <= logger.manager.disable
    return not is_off and level >= logger.getEffectiveLevel()


def set_default_level(level: int) -> None:
    global _level
    _level = level
    if not (logger := standard(OWN)).level:
        logger.setLevel(level)


def fields_of(record: logging.LogRecord) -> dict[str, Any]:
    """An event's name and fields, or the `extra` of another's record."""
    attributes = vars(record).items()
    return {_RENAMED.get(k, k): value for k, value in attributes if k not in _RECORD_ATTRIBUTES}


def structlog_is_configured() -> bool:
    # structlog is slow to import, and an application that configured it has imported it.
    is_configured = getattr(sys.modules.get("structlog"), "is_configured", None)
    return bool(is_configured and is_configured())


def has_own_structlog() -> bool:
    if not structlog_is_configured():
        return False
    return _from_structlog not in sys.modules["structlog"].get_config()["processors"]


def route_structlog_to_logging() -> None:
    """For our own processes, where the application has not configured it."""
    import structlog

    structlog.configure(**_route_to_logging())


def to_structlog(
    to: str, level: int, name: str, error: BaseException | None, fields: dict[str, Any]
) -> None:
    if error is not None:  # as text too, for a set-up that renders no exceptions
        fields |= {
            "exc_info": error,
            "exception": traceback_of(error, error.__traceback__).rstrip(),
        }
    for key, value in fields.items():
        if isinstance(value, str):
            fields[key] = printable(value, multiline=key == "exception")
    getattr(_structured(to), logging.getLevelName(level).lower())(name, **fields)


def _structured(name: str) -> Any:
    import structlog

    # Events are not awaited, and some come from threads, so `AsyncBoundLogger` cannot take them.
    wrapper = structlog.get_config()["wrapper_class"]
    if inspect.iscoroutinefunction(getattr(wrapper, "info", None)):
        wrapper = structlog.stdlib.BoundLogger
    return structlog.wrap_logger(None, wrapper_class=wrapper, logger_factory_args=[name]).bind()


def _route_to_logging() -> dict[str, Any]:
    import structlog

    return {
        "processors": [structlog.contextvars.merge_contextvars, _from_structlog],
        "wrapper_class": structlog.make_filtering_bound_logger(logging.NOTSET),
    }


def _from_structlog(_logger: object, method: str, fields: Any) -> Any:
    error = fields.pop("exc_info", None)
    if not isinstance(error, BaseException):
        error = error[1] if isinstance(error, tuple) else sys.exception() if error else None
    level = getattr(logging, method.upper(), logging.ERROR)
    _to_logging(JOBS, level, str(fields.pop("event", "")), error, fields)
    raise sys.modules["structlog"].DropEvent


@lru_cache(maxsize=256)
def _template(name: str, *keys: str) -> str:
    slots = [f"{key.replace('%', '%%')}=%s" for key in keys]
    return printable(" ".join([name.replace("%", "%%") if slots else name, *slots]))


def _to_logging(
    to: str, level: int, name: str, error: BaseException | None, fields: dict[str, Any]
) -> None:
    """The fields are in the message, for plain formats, and are attributes, for structured ones."""
    if not _is_enabled(logger := standard(to), level):
        return
    trace = fields.pop("exception", None)
    # Error trackers group by the template, so the values stay out of it.
    template = _template(name, *fields)
    values = tuple([printable(repr(value)) for value in fields.values()])
    caller = sys._getframe(1)
    while caller.f_back and caller.f_globals.get("__name__", "").startswith(_NOT_CALLERS):
        caller = caller.f_back
    code, line = caller.f_code, caller.f_lineno
    exc_info = None if error is None else (type(error), error, error.__traceback__)
    record = logger.makeRecord(
        to, level, code.co_filename, line, template, values, exc_info, code.co_name
    )
    for key, value in {"event": name, **fields}.items():
        vars(record)[f"{key}_" if key in _RECORD_ATTRIBUTES else key] = value
    if trace := trace if error is None else traceback_of(error, error.__traceback__).rstrip():
        record.exc_text = printable(str(trace), multiline=True)
    logger.handle(record)
