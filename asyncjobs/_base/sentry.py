"""Error events reach Sentry, if the application uses it. It ignores logs by default."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def reported_once(name: str, error: BaseException | None, fields: dict[str, Any]) -> Iterator[None]:
    """Around the logging of an event, which may or may not be what reports it."""
    sentry: Any = sys.modules.get("sentry_sdk")
    if not hasattr(sentry, "isolation_scope"):  # it is not imported, or not yet in full
        yield
        return
    with sentry.isolation_scope() as scope:
        scope.set_context(name, dict(fields))
        if "job" in fields:
            scope.set_tag("job", fields["job"])
        before = sentry.last_event_id()
        yield
        if sentry.last_event_id() != before:
            return
        if error is None:
            sentry.capture_message(f"{name}: {fields.get('error', '')}".rstrip(": "), "error")
        else:
            sentry.capture_exception(error)
