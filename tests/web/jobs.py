import asyncio
import os
from pathlib import Path
from typing import Any

from asyncjobs import JobFailed, Limit, Plan, Signal, batch, current, job, workflow

from ..support.ledger import record, record_pid


@job
async def echo(value: Any = None) -> Any:
    return value


@job
async def broken(reason: str = "on purpose") -> None:
    raise ValueError(reason)


@job
async def fails_once() -> None:
    if current().checkpoint is None:
        await current().save_checkpoint(True)
        raise ValueError("only the first time")


@job
async def exits_with(status: str) -> None:
    current().set_exit_status(status)


@job
async def fans_out(count: int) -> Plan[list[Any]]:
    return batch([echo(number) for number in range(count)])


@job
async def hangs(message: str | None = None) -> None:
    current().progress(1, 4, message)
    await asyncio.Event().wait()


@job
async def waits_for(path: str, ledger: str) -> str:
    record_pid(ledger, "started")
    current().progress(1, 2)
    try:
        while not Path(path).exists():
            await asyncio.sleep(0.01)
    except asyncio.CancelledError:
        record(ledger, "interrupted")
        raise
    return "finished"


@job
async def notes(ledger: str, line: str) -> None:
    record(ledger, line)


@job(process=True)
def parent_pid() -> int:
    return os.getppid()


@job
async def leaks(token: str, padding: str = "") -> None:
    raise ValueError(f"{token} was refused by https://host/?api_key={'sword' + 'fish'}")


@job(limit=Limit(1))
async def one_at_a_time() -> None:
    await asyncio.Event().wait()


@job(ordered="account")
async def in_order(account: str) -> None:
    raise ValueError(account)


@job
async def returns_a_hanging_job() -> Plan[None]:
    return hangs()


approval = Signal("approval", dict[str, bool])


@job
async def tells(count: int, token: str = "") -> str:
    for number in range(count):
        current().emit(f"<i>line {number}\n{token}")
    return f"used {token}"


@workflow
async def asks() -> bool:
    await tells(2)
    return (await approval.wait(timeout=7300))["ok"]


@workflow
async def compensates() -> None:
    await echo("charge")
    try:
        await broken()
    except JobFailed:
        await echo("refund")
        raise


@workflow
async def gives_up() -> None:
    raise ValueError("by itself")
