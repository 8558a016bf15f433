"""The `asyncjobs_runtime` fixture. pytest finds it through the package's entry point.

Every pytest run loads this, so it imports and registers nothing more until a test asks for it.
"""

from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from asyncjobs import Runtime


@pytest.fixture
def asyncjobs_runtime(request: pytest.FixtureRequest) -> Runtime:
    """A started runtime in memory, under anyio's plugin or pytest-asyncio."""
    if (marker := request.node.get_closest_marker("asyncio")) is not None:
        name = _define_for_pytest_asyncio(request, marker)
    elif "anyio_backend" in request.fixturenames:
        if request.getfixturevalue("anyio_backend_name") != "asyncio":
            pytest.skip("asyncjobs runs on asyncio only")
        name = _define(request, "anyio", pytest.fixture)
    else:
        pytest.fail(
            "asyncjobs_runtime needs an `async def` test that anyio's plugin or pytest-asyncio "
            "runs: mark it with @pytest.mark.anyio or @pytest.mark.asyncio",
            pytrace=False,
        )
    runtime: Runtime = request.getfixturevalue(name)
    return runtime


def _define_for_pytest_asyncio(request: pytest.FixtureRequest, marker: pytest.Mark) -> str:
    """On the test's own loop, whatever the project's default for fixtures is."""
    import pytest_asyncio

    try:
        default = request.config.getini("asyncio_default_test_loop_scope")
    except ValueError:  # before pytest-asyncio 0.26
        default = "function"
    scope = marker.kwargs.get("loop_scope", default)
    options = {"scope": "function", "loop_scope": scope}
    return _define(request, scope, lambda **more: pytest_asyncio.fixture(**options, **more))


def _define(request: pytest.FixtureRequest, variant: str, fixture: Callable[..., Any]) -> str:
    """Each plugin runs only the async fixtures that are marked as its own. Returns the name."""
    name, plugins = f"_asyncjobs_runtime_{variant}", request.config.pluginmanager
    if not plugins.has_plugin(name):

        class Plugin:
            @fixture(name=name)  # type: ignore[untyped-decorator]
            async def started(self) -> AsyncIterator[Runtime]:
                from asyncjobs import Runtime

                from ._isolation import isolate

                with isolate(Runtime(":memory:")) as runtime:
                    async with runtime:
                        yield runtime
                        # A test that leaves a job running or retrying must not hang on it.
                        runtime._open_session().shutdown.skip_drain()

        plugins.register(Plugin(), name)
    return name
