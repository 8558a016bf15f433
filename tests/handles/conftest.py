import pytest

from ..support.system import WINDOWS
from . import jobs


@pytest.fixture(autouse=True)
def _forget_earlier_tests():
    jobs.latches.clear()
    jobs.ran.clear()


@pytest.fixture
def anyio_backend(db):
    """Each store on one loop, which covers both of each in half the time."""
    return "asyncio", {"use_uvloop": db.startswith("postgres") and not WINDOWS}
