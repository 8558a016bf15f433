import asyncio
import contextlib
import os
import threading
from contextvars import ContextVar
from dataclasses import dataclass

import pytest
from anyio.from_thread import start_blocking_portal

from asyncjobs import (
    InvalidState,
    JobCancelled,
    JobFailed,
    KeyConflict,
    NotFound,
    Runtime,
    StoreError,
    batch,
    current,
    job,
)
from asyncjobs.testing import fake

from ..support.waiting import DEADLINE, reaches, result

request_id = ContextVar("request_id", default="")


@dataclass
class Area:
    size: int


@job
def square(n: int) -> Area:
    return Area(n * n)


@job
def fails_until_mended() -> str:
    if "BLOCKING_TEST_MENDED" not in os.environ:
        raise ValueError("not yet")
    return "mended"


@job
def tell() -> str:
    return request_id.get()


@job
def waits_for(id: str) -> Area:
    return current().runtime.get_sync(id).result()


def test_dispatch_and_read_typed_results(runtime, worker):
    ids = [runtime.dispatch_sync(square(2)), *runtime.dispatch_many_sync(map(square, (3, 4)))]
    assert [runtime.get_sync(id).result(DEADLINE) for id in ids] == [Area(4), Area(9), Area(16)]
    handle = runtime.get_sync(ids[0])
    assert handle.result(timeout=0) == Area(4)
    assert handle.wait().status == handle.snapshot().status == "completed"
    assert {handle} == {runtime.get_sync(handle.id)}
    handle.delete()
    with pytest.raises(NotFound):
        runtime.get_sync(handle.id)


def test_a_key_means_what_it_does_to_dispatch(runtime):
    id = runtime.dispatch_sync(square(2), key="order")
    assert runtime.dispatch_sync(square(2), key="order") == id == runtime.get_sync(key="order").id
    with pytest.raises(KeyConflict):
        runtime.dispatch_sync(square(3), key="order")


def test_a_timeout_leaves_the_work_and_steering_reaches_it(runtime):
    handle = runtime.get_sync(runtime.dispatch_sync(square(2)))
    for wait in (handle.result, handle.wait):
        with pytest.raises(TimeoutError, match="still pending"):
            wait(timeout=0.01)
    assert handle.stop() and handle.snapshot().status == "stopped"
    handle.restart()
    assert handle.snapshot().status == "pending"
    handle.update(queue="later")
    assert handle.snapshot().queue == "later"
    assert handle.cancel()
    with pytest.raises(JobCancelled):
        handle.result()


def test_a_failure_is_raised_and_can_be_restarted(runtime, worker, monkeypatch):
    handle = runtime.get_sync(runtime.dispatch_sync(fails_until_mended()))
    with pytest.raises(JobFailed, match="not yet"):
        handle.result(DEADLINE)
    monkeypatch.setenv("BLOCKING_TEST_MENDED", "1")
    handle.restart()
    assert handle.result(DEADLINE) == "mended"


def test_carried_variables_are_read_in_the_callers_thread(db):
    runtime = Runtime(db, carry=[request_id])
    token = request_id.set("r1")
    ids = [runtime.dispatch_sync(tell()), *runtime.dispatch_many_sync([tell()])]
    request_id.reset(token)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(runtime):
        assert [runtime.get_sync(id).result(DEADLINE) for id in ids] == ["r1", "r1"]


def test_a_large_batch_is_stored_whole(runtime):
    id = runtime.dispatch_sync(batch(square(n) for n in range(1500)))
    assert runtime.get_sync(id).snapshot().total == 1500


def test_a_store_that_could_not_be_opened_is_tried_again(tmp_path):
    (path := tmp_path / "jobs.db").write_text("something else, and long enough to be read")
    runtime = Runtime(path)
    with pytest.raises(StoreError, match="this file is something else"):
        runtime.dispatch_sync(square(1))
    path.unlink()
    assert runtime.get_sync(runtime.dispatch_sync(square(1))).snapshot().status == "pending"


def test_the_fake_records_blocking_calls_and_opens_nothing(tmp_path):
    runtime = Runtime(tmp_path / "jobs.db")
    with fake(runtime) as bus:
        runtime.dispatch_sync(square(1), connection=object())
        runtime.dispatch_many_sync([square(2), square(3)])
    assert len(bus.dispatched) == 3 and not list(tmp_path.iterdir())


async def test_every_blocking_call_is_refused_on_a_loop(tmp_path):
    runtime = Runtime(tmp_path / "jobs.db")
    id = await asyncio.to_thread(runtime.dispatch_sync, square(1))
    handle = await asyncio.to_thread(runtime.get_sync, id)
    calls = handle.result, handle.cancel, lambda: runtime.get_sync(id)
    for call in (*calls, lambda: runtime.dispatch_many_sync([])):
        with pytest.raises(InvalidState, match="would block the event loop"):
            call()


async def test_a_thread_that_waits_lends_its_slot_and_heeds_a_cancel():
    async with Runtime(":memory:", concurrency=1, threads=2) as runtime:
        inner = await runtime.dispatch(square(3).options(delay=3600))
        outer = await runtime.dispatch(waits_for(inner.id))
        await reaches(outer, status="running")
        assert await result(await runtime.dispatch(square(2))) == Area(4)
        await outer.cancel()
        await reaches(outer, status="cancelled")


async def test_thread_middleware_wraps_each_attempt_inside_its_thread():
    seen = []

    def noting(name):
        @contextlib.contextmanager
        def middleware():
            seen.append((f"enter {name}", threading.get_ident(), current().attempt))
            try:
                yield
            finally:
                seen.append((f"leave {name}", threading.get_ident(), current().attempt))

        return middleware

    @job(name="tests.blocking.wrapped")
    def wrapped() -> None:
        seen.append(("job", threading.get_ident(), current().attempt))
        raise ValueError

    async with Runtime(":memory:", thread_middleware=[noting("a"), noting("b")]) as runtime:
        with pytest.raises(JobFailed):
            await runtime.run(wrapped())
    assert [what for what, *_ in seen] == ["enter a", "enter b", "job", "leave b", "leave a"]
    assert len({tuple(where) for _, *where in seen}) == 1 and seen[0][1] != threading.get_ident()


async def test_thread_middleware_cannot_hide_a_failure():
    hiding = [lambda: contextlib.suppress(ValueError)]
    async with Runtime(":memory:", thread_middleware=hiding) as runtime:
        with pytest.raises(JobFailed, match="not yet"):
            await runtime.run(fails_until_mended())


def test_thread_middleware_of_the_wrong_kind_is_refused():
    async def coroutine(): ...

    def undecorated():
        yield

    for wrong in (coroutine, undecorated, contextlib.nullcontext(), "name"):
        with pytest.raises(TypeError, match="return a context manager"):
            Runtime(":memory:", thread_middleware=[wrong])
