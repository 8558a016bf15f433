import contextlib
import os
import sys
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from asyncjobs import Runtime

from . import not_on_windows
from .support.ledger import Ledger
from .support.postgres import HOW_TO_INSTALL, LentPostgres, Postgres, find_binaries
from .support.ready import ReadyFiles, ReadySchemas
from .support.system import WINDOWS
from .support.workers import Workers

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Some images set this. Each of the hundreds of processes that tests start would compile anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


def _is_left_out(test):
    patterns = [each for group in not_on_windows.REASONS.values() for each in group]
    return WINDOWS and any(fnmatchcase(test, pattern) for pattern in patterns)


def _name_of(item):
    """Its id, ending in "uvloop" if it asks for that in a parameter that the id does not show."""
    backend = _params_of(item).get("anyio_backend")
    return item.nodeid.removeprefix("tests/") + "uvloop" * ("'use_uvloop': True" in repr(backend))


def pytest_configure(config):
    config.addinivalue_line("markers", "without_tables: `db` has never been opened")


def pytest_ignore_collect(collection_path):
    return _is_left_out(collection_path.relative_to(Path(__file__).parent).as_posix()) or None


def _params_of(item):
    return item.callspec.params if hasattr(item, "callspec") else {}


def _without_redundant_pairs(items):
    """A test of every store on both loops keeps SQLite on asyncio's and PostgreSQL on uvloop."""

    def pair(item):
        params = _params_of(item)
        store = params.get("db") or params.get("any_db")
        return params.get("anyio_backend") == "uvloop", store == "postgres"

    crossed = {item.function for item in items if all(pair(item))}
    mixed = {item for item in items if any(pair(item)) and not all(pair(item))}
    return [item for item in items if not (item in mixed and item.function in crossed)]


@pytest.hookimpl(trylast=True)  # after -k, so that "not uvloop" keeps every store
def pytest_collection_modifyitems(config, items):
    if not WINDOWS:  # which has one loop
        items[:] = _without_redundant_pairs(items)
    left_out = {item for item in items if _is_left_out(_name_of(item))}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


def skip_unless_in_ci(reason):
    """CI installs everything that the tests need, so there a missing program is a failure."""
    if WINDOWS:  # under Wine, those programs are on the Linux side
        pytest.skip(reason)
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(params=["asyncio", "uvloop"])
def anyio_backend(request):
    return "asyncio", {"use_uvloop": request.param == "uvloop"}


@pytest.fixture(scope="session")
def postgres():
    """A server that many tests share. One that stops or cuts it starts its own."""
    if not LentPostgres.url and find_binaries() is None:
        skip_unless_in_ci(HOW_TO_INSTALL)
    with LentPostgres() if LentPostgres.url else Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def ready_schemas(postgres):
    with contextlib.closing(ReadySchemas(postgres)) as schemas:
        yield schemas


@pytest.fixture(scope="session")
def ready_files(tmp_path_factory):
    return ReadyFiles(tmp_path_factory.mktemp("ready"))


def _new_db(store, request):
    fixture = request.getfixturevalue
    if store == "memory":
        return ":memory:"
    is_bare = request.node.get_closest_marker("without_tables")
    if store == "postgres":
        return fixture("postgres").new_schema() if is_bare else fixture("ready_schemas").take()
    path = fixture("tmp_path") / "jobs.db"
    return str(path) if is_bare else fixture("ready_files").copy_to(path)


@pytest.fixture(params=["sqlite", "postgres"])
def db(request):
    """An empty store that outlasts a runtime, and that processes can share."""
    return _new_db(request.param, request)


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def any_db(request):
    return _new_db(request.param, request)


@pytest.fixture
async def runtime(db):
    """A started runtime that does not wait for the jobs that a test leaves running."""
    async with Runtime(db, shutdown_timeout=0) as runtime:
        yield runtime


@pytest.fixture
async def client(db):
    """A started runtime that only dispatches and observes."""
    async with Runtime(db, work=False) as runtime:
        yield runtime


@pytest.fixture
def workers(request):
    """Worker processes that know the jobs of the test's module."""
    workers = Workers(request.module.__name__)
    yield workers
    workers.close()


@pytest.fixture
def ledger(tmp_path):
    return Ledger(tmp_path / "ledger")
