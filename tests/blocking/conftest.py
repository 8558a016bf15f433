import pytest
from anyio.from_thread import start_blocking_portal

from asyncjobs import Runtime
from asyncjobs._runtime.background import background


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def runtime(db):
    """Never started."""
    runtime = Runtime(db)
    yield runtime
    background().disconnect(runtime)


@pytest.fixture
def worker(db):
    """Another runtime, at work on a thread of its own."""
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Runtime(db, shutdown_timeout=0)) as worker,
    ):
        yield worker
