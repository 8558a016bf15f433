from datetime import UTC, datetime

import pytest

from asyncjobs import Runtime
from asyncjobs.testing import Clock

from .doors import doors


@pytest.fixture
def anyio_backend():
    """Controls live in the store, so most of these tests vary that and not the loop."""
    return "asyncio"


@pytest.fixture(autouse=True)
def closed_doors():
    doors.reset()


@pytest.fixture
def clock():
    return Clock(datetime(2030, 1, 1, tzinfo=UTC))


@pytest.fixture
async def timed(db, clock):
    """A started runtime on `clock`."""
    async with Runtime(db, clock=clock, shutdown_timeout=0) as runtime:
        yield runtime
