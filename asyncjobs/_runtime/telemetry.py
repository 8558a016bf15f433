"""OpenTelemetry, if the application has set it up. Otherwise nothing of it is even imported."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .otel import Telemetry
    from .session import Session

_TRACES = "opentelemetry.trace", "get_tracer_provider"
_METRICS = "opentelemetry.metrics", "get_meter_provider"
_STAND_INS = {
    "NoOpMeterProvider",
    "NoOpTracerProvider",
    "ProxyTracerProvider",
    "_ProxyMeterProvider",
}
_LOOK_INTERVAL = 1.0


def find_telemetry() -> Telemetry | None:
    if not (_has_provider(*_TRACES) or _has_provider(*_METRICS)):
        return None
    from .otel import Telemetry

    return Telemetry()


async def sample_metrics(session: Session) -> float:
    """A worker's chore. It also finds a provider that is set after the start."""
    if session.telemetry is None or not _has_provider(*_METRICS):
        return _LOOK_INTERVAL
    return await session.telemetry.sample(session)


def _has_provider(module: str, getter: str) -> bool:
    # Merely having the API around, as many libraries arrange, must not slow every job down.
    if module not in sys.modules:
        return False
    get = getattr(sys.modules[module], getter, None)  # absent while it is being imported
    return get is not None and type(get()).__name__ not in _STAND_INS
