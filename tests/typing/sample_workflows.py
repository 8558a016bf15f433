from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import assert_type
from uuid import UUID

from asyncjobs import (
    PREVIOUS,
    Plan,
    Runtime,
    Signal,
    batch,
    chain,
    changed,
    current,
    job,
    race,
    sleep,
    workflow,
)


@dataclass
class Decision:
    ok: bool


approval = Signal("approval", Decision)
cancelled = Signal("cancelled")


@job
async def charge(cents: int) -> str:
    return str(cents)


@job
async def refund(payment: str) -> None: ...


@workflow
async def fulfil(cents: int) -> str:
    assert_type(await approval.wait(timeout=timedelta(days=3)), Decision)
    assert_type(await approval.wait(5, default=Decision(False)), Decision)
    assert_type(await approval.wait(5, default=None), Decision | None)
    assert_type(await cancelled.wait(), None)
    assert_type(await race((charge(1), approval.wait())), str | Decision)
    assert_type(await race([charge(1), charge(2)]), str)
    assert_type(await batch((charge(1), refund("a"))), tuple[str, None])
    assert_type(await changed("label"), bool)
    assert_type(current().now, datetime)
    assert_type(current().uuid(), UUID)
    assert_type(current().random.random(), float)
    await sleep(timedelta(days=1))
    await sleep("1")  # wrong
    await approval.wait(5, default="no")  # wrong
    charge(1).undo(refund)  # wrong
    return await charge(cents).undo(refund(PREVIOUS))


@workflow(queue="orders", aliases=["old"])
async def hands_over() -> Plan[str]:
    return charge(1)


async def main(runtime: Runtime) -> None:
    assert_type(await runtime.run(hands_over()), str)
    assert_type(await runtime.run(chain(sleep(1), fulfil(1))), str)
    handle = await runtime.dispatch(fulfil(1))
    assert_type(await handle, str)
    await handle.send(approval, Decision(True), key="hook")
    await handle.send(cancelled)
    async for entry in handle.output(after=3):
        assert_type(entry.position, int)
    await handle.send(approval, "yes")  # wrong
    await handle.send(approval)  # wrong
    fulfil("1")  # wrong
    workflow(retries=2)  # wrong
