import pytest

from asyncjobs import Runtime
from asyncjobs.testing import Clock

from .support import visiting


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def local_runtime(tmp_path):
    """For what does not depend on the store."""
    async with Runtime(tmp_path / "jobs.db", shutdown_timeout=0) as runtime:
        yield runtime


@pytest.fixture(params=["asgi", "aiohttp"])
def server(request):
    return request.param


@pytest.fixture
async def site(runtime):
    """A client of the dashboard, on each store."""
    async with visiting(runtime) as client:
        yield client


@pytest.fixture
def clock():
    return Clock()
