import pytest

from ..controls.conftest import anyio_backend, clock, closed_doors, timed  # noqa: F401
from .jobs import script, started


@pytest.fixture(autouse=True)
def nothing_has_run():
    started.clear()
    script.clear()
