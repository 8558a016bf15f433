"""Spans and metrics, by OpenTelemetry's conventions for messaging.

Nothing here records an argument, a result or an exception's message, which may quote either.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from opentelemetry import metrics, propagate, trace
from opentelemetry.trace import SpanKind, StatusCode

from .._base.errors import Snooze
from .._base.time import SECOND
from .._operations.dispatch import Dispatch
from .._operations.stats import stats
from .._worker.context import Context
from .._worker.live_context import LiveContext

if TYPE_CHECKING:
    from .session import Session

_SAMPLE_INTERVAL = 15.0
_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800]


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
        self._depth = meter.create_gauge("asyncjobs.queue.depth", "{job}")
        self._oldest = meter.create_gauge("asyncjobs.queue.oldest_wait", "s")
        self._queues: set[str] = set()

    @contextlib.contextmanager
    def sending(self, items: Sequence[Dispatch]) -> Iterator[None]:
        """The span's context is stored with each plan, and is the parent of its jobs' spans."""
        plan = items[0].plan
        attributes = _attributes("send", plan.queue)
        single = {"asyncjobs.plan.name": plan.name}
        details = single if len(items) == 1 else {"messaging.batch.message_count": len(items)}
        with self._span(f"send {plan.queue}", SpanKind.PRODUCER, attributes | details):
            carrier: dict[str, str] = {}
            propagate.inject(carrier)
            for item in items:
                item.trace = carrier or None
            yield
        for item in items:
            self._sent.add(1, _attributes("send", item.plan.queue))

    async def middleware(self, context: Context, call_next: Callable[[], Awaitable[Any]]) -> Any:
        assert isinstance(context, LiveContext)
        attempt = context._attempt
        node = attempt.node
        labels = _attributes("process", node.queue) | {"asyncjobs.job.name": node.name}
        waited = (node.started_at or 0) - (node.state.run_at or node.created_at)
        self._wait.record(max(0.0, waited / SECOND), labels)
        details = {"messaging.message.id": context.id, "asyncjobs.job.attempt": context.attempt}
        parent = propagate.extract(node.top.state.trace or {})
        began = time.perf_counter()
        with self._span(
            f"process {node.queue}", SpanKind.CONSUMER, labels | details, parent
        ) as span:
            try:
                return await call_next()
            except BaseException as error:
                if attempt.reason in (None, "timeout") and not isinstance(error, Snooze):
                    kind = "TimeoutError" if attempt.reason else type(error).__qualname__
                    labels = labels | {"error.type": kind}
                    span.set_attribute("error.type", kind)
                    span.set_status(StatusCode.ERROR)
                    self._failures.add(1, labels)
                raise
            finally:
                self._consumed.add(1, labels)
                self._duration.record(time.perf_counter() - began, labels)

    async def sample(self, session: Session) -> float:
        queues = (await session.store.read(partial(stats, session.store))).queues
        self._queues.update(queues)
        for name in self._queues:  # one that has emptied must be seen to fall to 0
            labels = {"messaging.system": "asyncjobs", "messaging.destination.name": name}
            self._depth.set(queues[name].ready if name in queues else 0, labels)
            self._oldest.set(queues[name].oldest_wait if name in queues else 0, labels)
        return _SAMPLE_INTERVAL

    def _span(self, name: str, kind: SpanKind, attributes: Any, parent: Any = None) -> Any:
        return self._tracer.start_as_current_span(
            name, parent, kind, attributes, record_exception=False, set_status_on_exception=False
        )


def _attributes(operation: str, queue: str) -> dict[str, Any]:
    return {
        "messaging.system": "asyncjobs",
        "messaging.operation.name": operation,
        "messaging.operation.type": operation,
        "messaging.destination.name": queue,
    }
