import asyncio
import threading
from functools import partial

import pytest

from asyncjobs import Inject, InvalidArguments, InvalidState, JobFailed, Runtime, current, job

from .doors import doors


def note(event):
    doors.started.append(event)


def function():
    return "made"


async def coroutine():
    return "made"


def generator():
    try:
        yield "made"
    except BaseException as error:
        note(type(error).__name__)  # and swallows it
    finally:
        note("closed")


async def async_generator():
    try:
        yield "made"
    except BaseException as error:
        note(type(error).__name__)
    finally:
        await asyncio.sleep(0)
        note("closed")


class Maker:
    async def __call__(self):
        yield "made"


def use(value, fail):
    note("used")
    if fail:
        raise KeyError
    return value


@job
async def on_loop(fail: bool = False, *, value: str = Inject(function)) -> str:
    return use(value, fail)


@job
def in_thread(fail: bool = False, *, value: str = Inject(function)) -> str:
    return use(value, fail)


@job
async def shares(*, value: object = Inject(function, scope="runtime")) -> int:
    return id(value)


@job
def own_thread(*, made_in: int = Inject(threading.get_ident)) -> bool:
    return made_in == threading.get_ident()


@job
async def waits(*, value: str = Inject(async_generator)) -> None:
    await doors.visit("waits")


@pytest.fixture
async def runtime():
    """No store takes any part in injection."""
    async with Runtime(":memory:") as runtime:
        yield runtime


async def failure_of(runtime, plan):
    with pytest.raises(JobFailed) as raised:
        await runtime.run(plan)
    return raised.value.snapshot.error


@pytest.mark.parametrize("user", [on_loop, in_thread])
async def test_every_kind_of_factory_supplies_a_value(runtime, user):
    kinds = [function, coroutine, generator, async_generator, partial(async_generator), Maker()]
    for factory in (*kinds, lambda: generator()):
        runtime.overrides[function] = factory
        assert await runtime.run(user()) == "made"


@pytest.mark.parametrize("user", [on_loop, in_thread])
@pytest.mark.parametrize("factory", [generator, async_generator])
async def test_a_generator_sees_the_failure_and_cannot_swallow_it(runtime, user, factory):
    runtime.overrides[function] = factory
    await runtime.run(user())
    assert (await failure_of(runtime, user(fail=True))).type == "KeyError"
    assert doors.started == ["used", "closed", "used", "KeyError", "closed"]


@pytest.mark.parametrize("user", [on_loop, in_thread])
async def test_an_error_in_set_up_or_teardown_fails_the_attempt(runtime, user):
    def commit_fails():
        yield "made"
        raise ConnectionError

    runtime.overrides[function] = commit_fails
    assert (await failure_of(runtime, user())).type == "ConnectionError"
    runtime.overrides[function] = lambda: 1 / 0
    assert (await failure_of(runtime, user())).type == "ZeroDivisionError"
    assert doors.started == ["used"]


async def test_a_timeout_covers_the_factory_and_a_cancel_runs_the_teardown(runtime):
    runtime.overrides[function] = asyncio.Event().wait
    assert (await failure_of(runtime, on_loop().options(timeout=0.01))).type == "TimeoutError"
    handle = await runtime.dispatch(waits())
    await doors.settle(runtime, {"waits"}, blocked=0)
    await handle.cancel()
    assert (await handle.wait()).status == "cancelled"
    assert doors.started == ["waits", "CancelledError", "closed"]


async def test_a_thread_makes_its_own_values(runtime):
    assert await runtime.run(own_thread())
    runtime.overrides[function] = lambda: coroutine()
    assert "hides an async factory" in (await failure_of(runtime, in_thread())).message
    assert await runtime.run(on_loop()) == "made"


async def test_a_shared_value_is_made_once_outside_any_job_and_closed_with_the_runtime():
    async def pool():
        with pytest.raises(InvalidState):
            current()
        task = asyncio.current_task()
        note("opened")
        await asyncio.sleep(0.001)
        yield object()
        note(("closed", task is asyncio.current_task()))

    runtime = Runtime(":memory:")
    runtime.overrides[function] = pool
    for _ in range(2):
        doors.reset()
        async with runtime:
            assert len(set(await asyncio.gather(*(runtime.run(shares()) for _ in range(5))))) == 1
            assert doors.started == ["opened"]
        assert doors.started == ["opened", ("closed", True)]


async def test_a_shared_factory_that_fails_harms_only_the_jobs_that_asked(caplog):
    errors = [OSError(), asyncio.CancelledError(), SystemExit()]

    def pool():
        if errors:
            raise errors.pop()
        yield "made"
        raise ConnectionError

    async with Runtime(":memory:") as runtime:
        runtime.overrides[function] = pool
        found = [(await failure_of(runtime, shares())).type for _ in range(3)]
        assert found == ["RuntimeError", "RuntimeError", "OSError"]
        assert await runtime.run(shares()) and runtime.healthy
    assert "injection_not_closed" in caplog.text and "ConnectionError" in caplog.text


async def test_an_injected_parameter_is_neither_passed_nor_stored(client):
    with pytest.raises(InvalidArguments, match="value"):
        on_loop(value="mine")
    assert (await (await client.dispatch(on_loop(True))).snapshot()).args == {"fail": True}
