"""The jobs that set a server up and take it down. Sleeping stands in for the real work."""

import asyncio
import contextlib

from aiosqlite import Connection
from database import connect

from asyncjobs import Inject, NotFound, Plan, batch, chain, current, job

TASKS = [
    "Boot the machine",
    "Install nginx",
    "Install PostgreSQL",
    "Install Redis",
    "Open port 443",
]


def provision(server_id: int, task_ids: list[int]) -> Plan[None]:
    boot, *installs, open_port = (run_task(id) for id in task_ids)
    plan = chain(boot, batch(installs, concurrency=2), open_port, name="provision")
    return plan.options(tags=[f"server:{server_id}"])


def provision_key(server_id: int) -> str:
    return f"provision:{server_id}"


def destroy_key(server_id: int) -> str:
    return f"destroy:{server_id}"


@job(retries=2, timeout=60)
async def run_task(task_id: int, *, db: Connection = Inject(connect)) -> None:
    await set_state(db, task_id, "running")
    for done in range(1, 41):
        await asyncio.sleep(0.1)
        current().progress(done, 40)
    await set_state(db, task_id, "done")


@job(retries=5)
async def destroy_server(server_id: int, *, db: Connection = Inject(connect)) -> None:
    with contextlib.suppress(NotFound):  # pruned, or deleted by an earlier attempt
        provisioning = await current().runtime.get(key=provision_key(server_id))
        await provisioning.cancel()
        await provisioning.wait()  # until its jobs have really stopped, in whichever process
        await provisioning.delete()
    await db.execute("DELETE FROM servers WHERE id = ?", [server_id])
    await db.commit()


async def set_state(db: Connection, task_id: int, state: str) -> None:
    await db.execute("UPDATE tasks SET state = ? WHERE id = ?", [state, task_id])
    await db.commit()
