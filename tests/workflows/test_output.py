import asyncio

import pytest

from asyncjobs import InvalidArguments, Retry, batch, chain, current, job
from asyncjobs.testing import job_context

from ..support.waiting import deadline, listed, result
from .jobs import gates


@job
async def on_loop(count: int) -> None:
    for index in range(count):
        current().emit({"index": index})
        await asyncio.sleep(0)


@job
def in_thread(count: int) -> None:
    for index in range(count):
        current().emit({"index": index})


@job(process=True)
def in_process(count: int) -> None:
    in_thread.fn(count)


async def test_none_is_skipped_from_a_task_a_thread_or_a_process(runtime, client):
    handle = await runtime.dispatch(batch([on_loop(400), in_thread(400), in_process(400)]))
    entries = await listed((await client.get(handle.id)).output())
    assert [entry.position for entry in entries] == list(range(1, 1201))
    async for member in handle.members():
        assert [e.value["index"] for e in entries if e.id == member.id] == list(range(400))
    assert await listed(handle.output(after=1190)) == entries[1190:]


@job(retries=1)
async def speaks() -> None:
    current().emit("x" * 20_000)
    await gates["heard"].wait()
    current().emit("ü\x00")
    if current().attempt == 1:
        raise Retry(0)


async def test_it_comes_while_the_job_runs_and_with_each_outcome(runtime):
    handle = await runtime.dispatch(chain(speaks()))
    output = handle.output()
    async with deadline(handle.snapshot):
        first = await anext(output)
        gates["heard"].set()
        entries = [first, *await listed(output)]
    assert [(entry.attempt, entry.value) for entry in entries] == [
        (attempt, value) for attempt in (1, 2) for value in ("x" * 20_000, "ü\x00")
    ]
    await result(handle)


async def test_only_plain_json_is_taken():
    with job_context() as context:
        await on_loop.fn(2)
        with pytest.raises(InvalidArguments, match="plain JSON"):
            context.emit({1, 2})
    assert context.output == [{"index": 0}, {"index": 1}]
