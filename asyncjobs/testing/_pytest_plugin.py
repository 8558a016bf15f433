"""The `asyncjobs_runtime` fixture. pytest finds it through the package's entry point."""

from collections.abc import AsyncIterator

import pytest

from .._runtime.runtime import Runtime


async def _started_runtime() -> AsyncIterator[Runtime]:
    async with Runtime(":memory:") as runtime:
        yield runtime
        # A test that leaves a job running or retrying must not hang on it.
        runtime._open_session().shutdown.skip_drain()


class _ForAnyio:
    @pytest.fixture
    async def _asyncjobs_on_anyio(self, anyio_backend: object) -> AsyncIterator[Runtime]:
        async for runtime in _started_runtime():
            yield runtime


def pytest_configure(config: pytest.Config) -> None:
    """Each plugin runs only the async fixtures that are marked as its own."""
    config.pluginmanager.register(_ForAnyio())
    if config.pluginmanager.has_plugin("asyncio"):
        import pytest_asyncio

        class ForAsyncio:
            @pytest_asyncio.fixture
            async def _asyncjobs_on_asyncio(self) -> AsyncIterator[Runtime]:
                async for runtime in _started_runtime():
                    yield runtime

        config.pluginmanager.register(ForAsyncio())


@pytest.fixture
def asyncjobs_runtime(request: pytest.FixtureRequest) -> Runtime:
    """A started runtime in memory, under anyio's plugin or pytest-asyncio."""
    plugin = "anyio" if "anyio_backend" in request.fixturenames else "asyncio"
    runtime: Runtime = request.getfixturevalue(f"_asyncjobs_on_{plugin}")
    return runtime
