import pytest


@pytest.fixture
def anyio_backend():
    """These tests are slow, and what they try happens in other processes and threads."""
    return "asyncio"
