"""Spans and metrics, by OpenTelemetry's conventions for messaging.

Nothing here records an argument, a result or an exception's message, which may quote either.
"""

import contextlib
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from opentelemetry import metrics, propagate, trace
from opentelemetry.context import attach, detach
from opentelemetry.metrics import CallbackOptions, Observation
from opentelemetry.trace import Link, Span, SpanKind, StatusCode

from .._base.errors import Snooze
from .._base.stats import QueueStats
from .._base.time import SECOND
from .._operations.dispatch import Dispatch
from .._queries.stats import stats
from .._rules.state import Dispatched
from .._worker.context import Context
from .._worker.live_context import LiveContext

if TYPE_CHECKING:
    from .session import Session

_SAMPLE_INTERVAL = 15.0
_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800]

_samples: dict[str, tuple[float, QueueStats]] = {}
"""The latest of each queue, and when it was taken. Exporters read them from their own threads."""


class Telemetry:
    def __init__(self) -> None:
        self._tracer = trace.get_tracer("asyncjobs")
        meter = metrics.get_meter("asyncjobs")
        seconds = partial(
            meter.create_histogram, unit="s", explicit_bucket_boundaries_advisory=_BUCKETS
        )
        self._sent = meter.create_counter("messaging.client.sent.messages", "{message}")
        self._consumed = meter.create_counter("messaging.client.consumed.messages", "{message}")
        self._failures = meter.create_counter("asyncjobs.job.failures", "{attempt}")
        self._duration = seconds("messaging.process.duration")
        self._wait = seconds("asyncjobs.job.wait")
        self._send_duration = seconds("messaging.client.operation.duration")
        self._queues: set[str] = set()
        _observe_queues()

    @contextlib.contextmanager
    def sending(self, items: Sequence[Dispatch]) -> Iterator[None]:
        """The span's context is stored with each plan, and is the parent of its jobs' spans."""
        counts = Counter(item.plan.queue for item in items)
        queue = items[0].plan.queue if len(counts) == 1 else None
        labels = _attributes("send", queue)
        single = {"asyncjobs.plan.name": items[0].plan.name}
        details = single if len(items) == 1 else {"messaging.batch.message_count": len(items)}
        began, failure = time.perf_counter(), {}
        name = "send" if queue is None else f"send {queue}"
        with self._span(name, SpanKind.PRODUCER, labels | details) as span:
            carrier: dict[str, str] = {}
            propagate.inject(carrier)
            for item in items:
                item.origin = replace(item.origin or Dispatched(), trace=carrier or None)
            try:
                yield
            except Exception as error:
                failure = _fail(span, type(error).__qualname__)
                raise
            finally:
                self._send_duration.record(time.perf_counter() - began, labels | failure)
                for each, count in counts.items():
                    self._sent.add(count, _attributes("send", each) | failure)

    async def middleware(self, context: Context, call_next: Callable[[], Awaitable[Any]]) -> Any:
        assert isinstance(context, LiveContext)
        attempt = context._attempt
        node = attempt.node
        labels = _attributes("process", node.queue) | {"asyncjobs.job.name": node.name}
        waited = (node.started_at or 0) - (node.state.run_at or node.created_at)
        self._wait.record(max(0.0, waited / SECOND), labels)
        details = {"messaging.message.id": context.id, "asyncjobs.job.attempt": context.attempt}
        # Attached, so that the job has the request's baggage too.
        token = attach(propagate.extract(node.top.state.dispatched.trace or {}))
        sender = trace.get_current_span().get_span_context()
        links = [Link(sender)] if sender.is_valid else []
        name, began = f"process {node.queue}", time.perf_counter()
        try:
            with self._span(name, SpanKind.CONSUMER, labels | details, links) as span:
                self._consumed.add(1, labels)
                try:
                    return await call_next()
                except BaseException as error:
                    if attempt.reason in (None, "timeout") and not isinstance(error, Snooze):
                        kind = "TimeoutError" if attempt.reason else type(error).__qualname__
                        labels = labels | _fail(span, kind)
                        self._failures.add(1, labels)
                    raise
                finally:
                    self._duration.record(time.perf_counter() - began, labels)
        finally:
            detach(token)

    async def sample(self, session: Session) -> float:
        queues = (await session.client.browse(partial(stats, session.client.store))).queues
        self._queues.update(queues)
        for name in self._queues:  # one that has emptied must be seen to fall to 0
            _samples[name] = time.monotonic(), queues.get(name, QueueStats())
        return _SAMPLE_INTERVAL

    def _span(self, name: str, kind: SpanKind, attributes: Any, links: Sequence[Link] = ()) -> Any:
        return self._tracer.start_as_current_span(
            name,
            kind=kind,
            attributes=attributes,
            links=links,
            record_exception=False,
            set_status_on_exception=False,
        )


@cache
def _observe_queues() -> None:
    """Once for the process: a meter ignores the callbacks of a second gauge of the same name."""

    def observe(field: str, _options: CallbackOptions) -> Iterator[Observation]:
        for name, (taken_at, queue) in _samples.copy().items():
            if time.monotonic() - taken_at < 4 * _SAMPLE_INTERVAL:  # else its worker has gone
                labels = {"messaging.system": "asyncjobs", "messaging.destination.name": name}
                yield Observation(getattr(queue, field), labels)

    gauge = metrics.get_meter("asyncjobs").create_observable_gauge
    gauge("asyncjobs.queue.depth", [partial(observe, "ready")], "{job}")
    for field in ("delayed", "blocked"):
        gauge(f"asyncjobs.queue.{field}", [partial(observe, field)], "{job}")
    gauge("asyncjobs.queue.oldest_wait", [partial(observe, "oldest_wait")], "s")


def _fail(span: Span, kind: str) -> dict[str, str]:
    span.set_attribute("error.type", kind)
    span.set_status(StatusCode.ERROR)
    return {"error.type": kind}


def _attributes(operation: str, queue: str | None) -> dict[str, Any]:
    destination = {} if queue is None else {"messaging.destination.name": queue}
    return {
        "messaging.system": "asyncjobs",
        "messaging.operation.name": operation,
        "messaging.operation.type": operation,
        **destination,
    }
