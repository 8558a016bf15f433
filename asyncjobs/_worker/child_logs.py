"""A process job's log records go to the worker's handlers, as a thread's do."""

import contextlib
import logging
import os
import sys
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from .._base import log
from .crossing import ErrorParcel, Parcel

_call_handlers = logging.Logger.callHandlers


class LogSettings(NamedTuple):
    levels: dict[str, int]
    job_level: int
    disabled_up_to: int
    has_handlers: bool
    captures_warnings: bool
    uses_structlog: bool


def log_settings() -> LogSettings:
    """The worker's, for its child to follow."""
    return LogSettings(
        {each.name: each.level for each in _loggers() if each.level or each is logging.root},
        logging.DEBUG if log.has_own_structlog() else log.standard(log.JOBS).getEffectiveLevel(),
        logging.root.manager.disable,
        logging.root.hasHandlers(),
        warnings.showwarning.__module__ == "logging",
        log.structlog_is_configured(),
    )


class Forwarder(logging.Handler):
    """The child's side."""

    def __init__(self, send: Callable[[object], None]) -> None:
        super().__init__()
        self._send, self._pid = send, os.getpid()
        self._imported: set[logging.Handler] = set()
        self._worker_has_handlers = False

    def take_over(self) -> None:
        """Call after an import. The worker made it too, and so has the handlers that it set up."""
        self._imported = {handler for each in _loggers() for handler in each.handlers}
        # A handler on the root would not do: Sentry hooks in here, and would report a record twice.
        logging.Logger.callHandlers = lambda logger, record: self._route(logger, record)  # type: ignore[method-assign, assignment]

    def follow(self, settings: LogSettings) -> None:
        for name, level in settings.levels.items():
            if (logger := logging.getLogger(name)).level != level:
                logger.setLevel(level)
        self._worker_has_handlers = settings.has_handlers
        if settings.has_handlers and not logging.root.handlers:
            logging.basicConfig()  # or a job's call of it would take effect, unlike in a thread
            self._imported.update(logging.root.handlers)
        log.set_default_level(settings.job_level)
        logging.disable(settings.disabled_up_to)
        logging.captureWarnings(settings.captures_warnings)
        if settings.uses_structlog and not log.structlog_is_configured():
            log.route_structlog_to_logging()

    def _route(self, logger: logging.Logger, record: logging.LogRecord) -> None:
        if os.getpid() != self._pid:  # the job has forked, and the pipe is not to be shared
            _call_handlers(logger, record)
            return
        handlers = list(logger.handlers)
        while logger.propagate and logger.parent is not None:
            logger = logger.parent
            handlers += logger.handlers
        own = [
            h for h in handlers if h not in self._imported and type(h) is not logging.NullHandler
        ]
        if not own or (logger is logging.root and self._worker_has_handlers):
            self.handle(record)
        for handler in own:
            if record.levelno >= handler.level:
                handler.handle(record)

    def emit(self, record: logging.LogRecord) -> None:
        try:
            fields = dict(vars(record), exc_info=record.exc_info[1] if record.exc_info else None)
            args = record.args or ()
            if isinstance(record.msg, dict):  # structlog's, for its `ProcessorFormatter`
                if record.msg.get("exc_info") is True:
                    fields["msg"] = record.msg | {"exc_info": sys.exception()}
            elif isinstance(args, dict) or not all(map(_is_plain, (record.msg, *args))):
                fields |= {"msg": record.getMessage(), "args": ()}
            self._send(_pack(fields, nested=True))
        except Exception:
            self.handleError(record)


def replay(packed: dict[str, Any]) -> None:
    """The worker's side. A broken handler must not cost a job its outcome."""
    with contextlib.suppress(Exception):
        record = logging.makeLogRecord(_unpack(packed))
        error: Any = record.exc_info
        fields = log.fields_of(record)
        if record.name == log.JOBS and "event" in fields and log.has_own_structlog():
            log.to_structlog(log.JOBS, record.levelno, fields.pop("event"), error, fields)
        else:
            record.exc_info = None if error is None else (type(error), error, error.__traceback__)
            log.standard(record.name).handle(record)


def _loggers() -> list[logging.Logger]:
    known = [logging.root, *logging.root.manager.loggerDict.values()]
    return [each for each in known if isinstance(each, logging.Logger)]


def _is_plain(value: object) -> bool:
    return value is None or type(value) in (str, int, float, bool)


def _pack(value: Any, nested: bool = False) -> Any:
    if nested and isinstance(value, dict):
        return {key: _pack(each, nested=key == "msg") for key, each in value.items()}
    if isinstance(value, BaseException):
        return ErrorParcel(value)
    return value if _is_plain(value) else Parcel(value)


def _unpack(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unpack(each) for key, each in value.items()}
    return value if _is_plain(value) else value.open()
