"""Code that type checkers must accept, with the types that they must infer. It is never run."""

from collections.abc import AsyncIterator, Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any, assert_type

import asyncjobs
from asyncjobs import (
    PREVIOUS,
    Batch,
    Call,
    Failure,
    Handle,
    Inject,
    Limit,
    Plan,
    Runtime,
    Snapshot,
    batch,
    chain,
    current,
    flow,
    job,
    step,
)


@job
async def count(text: str) -> int:
    return len(text)


@job(retries=3, backoff=[1, timedelta(minutes=1)], retry_on=OSError, limit=Limit(2))
async def download(url: str, *, tries: int = 1) -> Path:
    return Path(url)


@job
def shout(text: str) -> str:
    return text.upper()


@job(process=True)
def crunch(*numbers: float) -> list[float]:
    return list(numbers)


@job
async def tidy() -> None:
    current().progress(1, 2, message="half")


@job
async def maybe() -> int | None:
    return None


@job
async def continued() -> Plan[int]:
    return count("a")


@job(queue="q")
async def fans_out() -> Batch[list[int]]:
    return batch(count(text) for text in "abc")


@job
def continued_from_a_thread() -> Call[str]:
    return shout("a")


@job
async def sometimes(n: int) -> Plan[int] | int:
    return n or count("a")


@job(retries=1)
async def sometimes_with_options(n: int) -> Plan[list[int]] | list[int]:
    return [n] if n else fans_out()


@job
def sometimes_from_a_thread(text: str) -> Plan[str] | str:
    return text or shout("a")


@job
async def sometimes_nothing(n: int) -> Plan[None] | None:
    return tidy() if n else None


@job
async def sometimes_another(n: int) -> Plan[int] | None:
    return count("a") if n else None


@job(retries=1)
def sometimes_another_from_a_thread(n: int) -> Plan[int] | None:
    return count("a") if n else None


class Database:
    name = "main"


def made() -> Database:
    return Database()


async def awaited() -> Database:
    return Database()


def opened() -> Iterator[Database]:
    yield Database()


async def connected() -> AsyncIterator[Database]:
    yield Database()


@job
async def query(
    sql: str,
    *,
    a: Database = Inject(made),
    b: Database = Inject(awaited),
    c: Database = Inject(opened),
    d: Database = Inject(connected, scope="runtime"),
) -> str:
    return a.name


async def lazily() -> AsyncIterator[Plan[int]]:
    yield count("a")


async def jobs(runtime: Runtime) -> None:
    handle = await runtime.dispatch(count("a"))
    assert_type(handle, Handle[int])
    assert_type(await handle, int)
    assert_type(await handle.wait(), Snapshot)
    assert_type(await runtime.run(download("a", tries=2).options(delay=5)), Path)
    assert_type(await runtime.run(shout("a")), str)
    assert_type(await runtime.run(crunch(1, 2)), list[float])
    assert_type(await runtime.run(tidy()), None)
    assert_type(await runtime.run(maybe()), int | None)
    assert_type(await runtime.run(query("select")), str)
    assert_type(await runtime.dispatch_many([count("a"), count("b")]), list[Handle[int]])
    assert_type(await runtime.get(key="k"), Handle[Any])
    assert_type(asyncjobs.run(count("a")), int)
    await count.fn("a")


async def jobs_that_return_plans(runtime: Runtime) -> None:
    assert_type(await runtime.run(continued()), int)
    assert_type(await runtime.run(fans_out()), list[int])
    assert_type(await runtime.run(continued_from_a_thread()), str)
    assert_type(await runtime.run(sometimes(1)), int)
    assert_type(await runtime.run(sometimes_with_options(1)), list[int])
    assert_type(await runtime.run(sometimes_from_a_thread("a")), str)
    assert_type(await runtime.run(sometimes_nothing(1)), None)
    assert_type(await runtime.run(sometimes_another(1)), int | None)
    assert_type(await runtime.run(sometimes_another_from_a_thread(1)), int | None)


async def containers(runtime: Runtime) -> None:
    a, b, c = count("a"), shout("b"), download("c")
    assert_type(await runtime.run(chain()), None)
    assert_type(await runtime.run(chain(a)), int)
    assert_type(await runtime.run(chain(c, b, count(PREVIOUS), name="steps")), int)
    assert_type(await runtime.run(batch([a, a])), list[int])
    assert_type(await runtime.run(batch(lazily(), concurrency=2)), list[int])
    assert_type(await runtime.run(batch([a], allow_failures=True)), list[int | Failure])
    assert_type(await runtime.run(batch((a, b, c))), tuple[int, str, Path])
    assert_type(await runtime.run(batch((a,), allow_failures=True)), tuple[int | Failure])
    assert_type(
        await runtime.run(batch((a, b, c, a), allow_failures=True)),
        tuple[int | Failure, str | Failure, Path | Failure, int | Failure],
    )
    nested = chain(c, batch((batch([a]), chain(a, b))).then(tidy()).finally_(tidy()))
    assert_type(await (await runtime.dispatch(nested)), tuple[list[int], str])
    await runtime.run(flow(step("first", a, next="second"), step("second", b)))
    await runtime.run(chain(*[a, a]))
    await runtime.run(batch([a, b]))

    for result in await runtime.run(batch([c], allow_failures=True)):
        if result:
            assert_type(result, Path)
    async for snapshot in runtime.find(status="failed", name=count):
        assert_type(snapshot, Snapshot)


def a_narrower_result_will_do(
    a_call: asyncjobs.Call[int],
    a_job: asyncjobs.Job[[str], int],
    a_batch: asyncjobs.Batch[int],
    a_chain: asyncjobs.Chain[int],
    a_flow: asyncjobs.Flow[int],
    a_race: asyncjobs.Race[int],
    a_wait: asyncjobs.Wait[int],
    a_handle: asyncjobs.Handle[int],
    a_blocking: asyncjobs.BlockingHandle[int],
    a_workflow: asyncjobs.Workflow[[str], int],
) -> tuple[
    asyncjobs.Call[object],
    asyncjobs.Job[[str], object],
    asyncjobs.Batch[object],
    asyncjobs.Chain[object],
    asyncjobs.Flow[object],
    asyncjobs.Race[object],
    asyncjobs.Wait[object],
    asyncjobs.Handle[object],
    asyncjobs.BlockingHandle[object],
    asyncjobs.Workflow[[str], object],
]:
    return a_call, a_job, a_batch, a_chain, a_flow, a_race, a_wait, a_handle, a_blocking, a_workflow
