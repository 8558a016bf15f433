"""OpenTelemetry, if the application has set it up. Otherwise nothing of it is even imported."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .otel import Telemetry


def find_telemetry() -> Telemetry | None:
    # Merely having the API around, as many libraries arrange, must not slow every job down.
    getters = {
        "opentelemetry.trace": "get_tracer_provider",
        "opentelemetry.metrics": "get_meter_provider",
    }
    for module, getter in getters.items():
        if module in sys.modules:
            provider = type(getattr(sys.modules[module], getter)()).__name__
            if "Proxy" not in provider and "NoOp" not in provider:
                from .otel import Telemetry

                return Telemetry()
    return None
