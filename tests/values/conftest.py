import pytest


@pytest.fixture
def anyio_backend():
    """What becomes of a value does not depend on the event loop."""
    return "asyncio"
