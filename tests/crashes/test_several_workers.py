"""Workers in several processes. Here none of them polls, so only hints can wake one."""

import asyncio
from pathlib import Path

import pytest

from asyncjobs import batch, chain, job
from asyncjobs._stores.base import Store

from ..support.ledger import record
from ..support.waiting import counts
from .tools import echo, hold, note, release


def prepare(runtime):
    from asyncjobs._worker.chores import Chores

    Chores.poll = lambda self: asyncio.sleep(0, 3600)


@pytest.fixture(autouse=True)
def no_polling(monkeypatch):
    monkeypatch.setattr(Store, "poll_interval", 3600)


@job
async def meet(ledger: str, count: int) -> None:
    record(ledger, "here")
    while Path(ledger).read_text().count("here") < count:
        await asyncio.sleep(0.002)


async def test_hints_carry_work_cancels_and_endings_between_processes(db, client, workers, ledger):
    left, right = await asyncio.gather(
        workers.start(db, queues=["left"]), workers.start(db, queues=["right"])
    )
    relay = [echo(n).options(queue=("left", "right")[n % 2]) for n in range(10)]
    assert await client.run(chain(*relay)) == 9

    both = batch([hold(ledger.path).options(queue=queue) for queue in ("left", "right")])
    handle = await client.dispatch(both)
    await ledger.has("start", 2)
    await handle.cancel()
    assert (await handle.wait()).status == "cancelled"
    release(ledger)
    assert await client.run(both) == [left.pid, right.pid]

    together = [meet(ledger.path, 20).options(queue=("left", "right")[n % 2]) for n in range(20)]
    then, last = (note(ledger.path, name).options(queue="left") for name in ("then", "finally"))
    handle = await client.dispatch(batch(together).then(then).finally_(last))
    assert counts(await handle.wait()) == {"completed": 20}
    assert ledger.lines(("then", "finally")) == ["then", "finally"]
