"""A worker's log, on stderr: a readable line for each event on a terminal, else JSON."""

import contextlib
import logging
import os
import sys
import time
from collections.abc import MutableMapping
from typing import Any, Literal, NamedTuple

import structlog
from rich.style import Style

from .._base.text import printable
from .._runtime.display import STATUS_STYLES
from .durations import readable

_LEVEL_STYLES = {"debug": "dim", "warning": "yellow", "error": "red", "critical": "red"}
_LONGEST_ERROR = 300
_WORD_WIDTH = len("interrupted")
_JOB_EVENTS = {
    f"job_{word}": word
    for word in (
        "started",
        "completed",
        "failed",
        "retrying",
        "snoozed",
        "cancelled",
        "interrupted",
    )
}


class LogStyle(NamedTuple):
    format: Literal["auto", "text", "json"]
    level: str


def configure(style: LogStyle) -> None:
    """Call once the application is imported. If it has set up logging, that stands."""
    if structlog.is_configured() or logging.getLogger("asyncjobs").hasHandlers():
        return
    on_terminal = sys.stderr.isatty()
    processors: list[Any] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.format_exc_info,  # plain, as a rich traceback shows local variables
    ]
    if style.format == "json" or (style.format == "auto" and not on_terminal):
        processors += [
            structlog.processors.TimeStamper(fmt="iso"),
            lambda _logger, _method, fields: {"pid": os.getpid(), **fields},
            structlog.processors.JSONRenderer(),
        ]
    else:
        has_colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        processors.append(_Lines(on_terminal and has_colour))
    structlog.configure(
        processors,
        wrapper_class=structlog.make_filtering_bound_logger(style.level),
        logger_factory=lambda *_: _Stderr(),
    )
    # Libraries' warnings. Unlike a handler on the root, this leaves a later basicConfig() in force.
    logging.lastResort = handler = logging.StreamHandler()
    handler.setLevel(logging.WARNING)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processors=[_name_logger, *processors])
    )


def _name_logger(_logger: object, _method: str, fields: Any) -> Any:
    """Swap what the formatter adds for the logger's name."""
    del fields["_from_structlog"]
    fields["logger"] = fields.pop("_record").name
    return fields


class _Stderr:
    def msg(self, line: str) -> None:
        # One write, so that processes do not mix their lines. A closed pipe must not fail a job.
        with contextlib.suppress(OSError):
            sys.stderr.write(f"{line}\n")

    debug = info = warning = error = critical = msg


class _Lines:
    def __init__(self, has_colour: bool) -> None:
        self._has_colour = has_colour

    def __call__(self, _logger: object, _method: str, fields: MutableMapping[str, Any]) -> str:
        event, level = str(fields.pop("event", "")), fields.pop("level")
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
        (readable(fields["duration"]) if "duration" in fields else "", ""),
        (f"attempt {attempt}" if attempt > 1 else "", ""),
        (error if len(error) <= _LONGEST_ERROR else f"{error[:_LONGEST_ERROR]}...", "red"),
        (f"again in {readable(fields['after'])}" if "after" in fields else "", "yellow"),
    ]


def _about_anything(event: str, fields: MutableMapping[str, Any]) -> list[tuple[str, str]]:
    parts = []
    if {"job", "id", "attempt"} <= fields.keys():  # from a job, or about one
        parts = [(str(fields.pop("job")), "bold"), (str(fields.pop("id")), "dim")]
        del fields["attempt"]
        fields.pop("queue", None)
    details = " ".join(f"{name}={value!r}" for name, value in fields.items())
    return [*parts, (event, ""), (details, "dim")]
