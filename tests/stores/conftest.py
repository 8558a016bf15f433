import pytest

from ..conftest import skip_unless_in_ci
from ..support.postgres import HOW_TO_INSTALL, Postgres, find_binaries
from .proxy import Proxy


@pytest.fixture
def anyio_backend():
    """The stores work in threads of their own. Tests in which the loop matters ask for both."""
    return "asyncio"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "jobs.db"


@pytest.fixture(scope="session")
def own_postgres():
    """A server that tests may restart or reconfigure, and must leave running."""
    if find_binaries() is None:
        skip_unless_in_ci(HOW_TO_INSTALL)
    with Postgres() as server:
        yield server


@pytest.fixture
async def proxy(postgres):
    async with Proxy(postgres) as proxy:
        yield proxy
