import pytest

from asyncjobs import Runtime
from asyncjobs.testing import Clock

from . import jobs


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def done():
    """What the jobs of `jobs` have done, in order."""
    jobs.reset()
    return jobs.done


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def timed(db, clock):
    """A runtime on the test's clock."""
    async with Runtime(db, clock=clock, shutdown_timeout=0) as runtime:
        yield runtime
