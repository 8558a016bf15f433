"""Helpers for testing code that uses asyncjobs."""

from ._bus import Bus
from ._clock import Clock
from ._fake import fake
from ._isolation import isolate, job_context

__all__ = ["Bus", "Clock", "fake", "isolate", "job_context"]
