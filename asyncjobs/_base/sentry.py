"""Error events reach Sentry, if the application uses it. From 3.0 it ignores logs by default."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def reported_once(name: str, error: BaseException | None, fields: dict[str, Any]) -> Iterator[None]:
    """Around the logging of an event, which may or may not be what reports it."""
    sentry = sys.modules.get("sentry_sdk")
    if sentry is None or not hasattr(sentry, "isolation_scope"):  # 1.x reports what is logged
        yield
        return
    with sentry.isolation_scope() as scope:
        scope.set_context(name, dict(fields))
        if "job" in fields:
            scope.set_tag("job", fields["job"])
        before = _last_event(sentry)
        yield
        if _last_event(sentry) != before:
            return
        if error is None:
            sentry.capture_message(f"{name}: {fields.get('error', '')}".rstrip(": "), "error")
        else:
            sentry.capture_exception(error)


def _last_event(sentry: Any) -> object:
    return getattr(sentry, "last_event_id", object)()  # 2.0 and 2.1 lack it, and report logs
