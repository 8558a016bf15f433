import pytest

from ..controls.doors import doors


@pytest.fixture
def anyio_backend():
    """These tests vary the store, and not the loop."""
    return "asyncio"


@pytest.fixture(autouse=True)
def closed_doors():
    doors.reset()
