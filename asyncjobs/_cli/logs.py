"""A worker's log, on stderr: a readable line for each event on a terminal, else JSON."""

import json
import logging
import sys
import time
from collections.abc import MutableMapping
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from rich.style import Style
from structlog.contextvars import get_contextvars

from .._admin.formats import duration, shortened
from .._base import log
from .._base.text import printable
from .._script.display import STATUS_STYLES

_LEVEL_STYLES = {"debug": "dim", "warning": "yellow", "error": "red", "critical": "red"}
_LONGEST_ERROR = 300
_WORD_WIDTH = len("interrupted")
_JOB_WORDS = "started", "completed", "failed", "retrying", "snoozed", "cancelled", "interrupted"
_JOB_EVENTS = {f"job_{word}": word for word in _JOB_WORDS}


class LogStyle(NamedTuple):
    format: Literal["auto", "text", "json"]
    level: str


def configure(style: LogStyle) -> None:
    """Call once the application is imported. If it has set up logging, that stands."""
    if log.structlog_is_configured() or log.standard(log.OWN).hasHandlers():
        return
    on_terminal, handler = sys.stderr.isatty(), logging.StreamHandler()
    if style.format == "json" or (style.format == "auto" and not on_terminal):
        handler.setFormatter(_Json())
    else:
        handler.setFormatter(_Lines(on_terminal and _shows_colour()))
    handler.addFilter(_is_not_printed_yet)
    # Everything goes through `logging`, which is where error trackers listen.
    logging.root.addHandler(handler)
    logging.captureWarnings(True)
    log.set_default_level(getattr(logging, style.level.upper()))
    log.route_structlog_to_logging()


def _is_not_printed_yet(record: logging.LogRecord) -> bool:
    """A library's logger may have its own handler for the terminal, as Django's has under DEBUG."""
    logger = logging.root.manager.loggerDict.get(record.name)
    while isinstance(logger, logging.Logger) and logger is not logging.root:
        for handler in logger.handlers:
            prints = getattr(handler, "stream", None) in (sys.stderr, sys.stdout)
            if prints and record.levelno >= handler.level and handler.filter(record):
                return False
        logger = logger.parent
    return True


def _shows_colour() -> bool:
    from rich.console import Console  # slow, and a worker without a terminal does not need it

    terminal = Console(stderr=True)
    return not (terminal.no_color or terminal.is_dumb_terminal or terminal.legacy_windows)


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    fields = get_contextvars() | log.fields_of(record)
    if record.name not in (log.OWN, log.JOBS) or "event" not in fields:
        fields |= {"event": record.getMessage(), "logger": record.name}
    if record.exc_text or record.exc_info:
        trace = record.exc_text or logging.Formatter().formatException(record.exc_info)  # type: ignore[arg-type]
        fields["exception"] = trace
    return fields | {"level": record.levelname.lower()}


class _Json(logging.Formatter):
    _encoder = json.JSONEncoder(default=repr, skipkeys=True)

    def format(self, record: logging.LogRecord) -> str:
        timestamp = f"{datetime.fromtimestamp(record.created, UTC).isoformat()[:-6]}Z"
        fields = {"pid": record.process, **_fields(record), "timestamp": timestamp}
        return self._encoder.encode(fields)


class _Lines(logging.Formatter):
    def __init__(self, has_colour: bool) -> None:
        super().__init__()
        self._has_colour = has_colour

    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        event, level = fields.pop("event"), fields.pop("level")
        trace = fields.pop("exception", None)
        if event in _JOB_EVENTS and {"job", "id", "attempt"} <= fields.keys():
            word = _JOB_EVENTS[event]
            style = STATUS_STYLES.get(word) or _LEVEL_STYLES.get(level, "")
            parts, trace = _about_job(fields), None  # `asyncjobs show` has the traceback
        else:
            word, style = level, _LEVEL_STYLES.get(level, "dim")
            parts = _about_anything(event, fields)
        start = [(time.strftime("%H:%M:%S"), "dim"), (word.ljust(_WORD_WIDTH), style)]
        line = " ".join(self._paint(*part) for part in [*start, *parts] if part[0])
        return f"{line}\n{printable(str(trace), multiline=True)}" if trace else line

    def _paint(self, text: str, style: str) -> str:
        text = printable(text)
        return Style.parse(style).render(text) if self._has_colour and style else text


def _about_job(fields: MutableMapping[str, Any]) -> list[tuple[str, str]]:
    attempt, error = fields["attempt"], fields.get("error", "")
    return [
        (fields["job"], "bold"),
        (fields["id"], "dim"),
        (duration(fields["duration"]) if "duration" in fields else "", ""),
        (f"attempt {attempt}" if attempt > 1 else "", ""),
        (shortened(error, _LONGEST_ERROR), "red"),
        (f"again in {duration(fields['after'])}" if "after" in fields else "", "yellow"),
    ]


def _about_anything(event: str, fields: MutableMapping[str, Any]) -> list[tuple[str, str]]:
    parts = []
    if {"job", "id", "attempt"} <= fields.keys():  # from a job, or about one
        parts = [(str(fields.pop("job")), "bold"), (str(fields.pop("id")), "dim")]
        del fields["attempt"]
        fields.pop("queue", None)
    details = " ".join(f"{name}={value!r}" for name, value in fields.items())
    return [*parts, (event, ""), (details, "dim")]
