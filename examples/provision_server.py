"""Provision a server: `python provision_server.py [complete | destroy | fail]`.

The steps are a chain inside a batch. Destroying the server midway cancels the batch: the running
step is interrupted, no other starts, and `finally_` deletes the server and its tasks. After a
failure it keeps them, for someone to look at. Two dicts stand in for the application's database,
and a pause for the work on the machine.
"""

import argparse
import asyncio
import logging
from dataclasses import dataclass

from asyncjobs import Handle, Plan, Runtime, Snapshot, batch, chain, current, job

STEPS = "create machine", "install packages", "configure firewall", "start services"


@dataclass
class Server:
    status: str
    provisioning: str | None = None
    """The id of the batch, by which any request can find it again."""


servers: dict[str, Server] = {}
tasks: dict[str, dict[str, str]] = {}


@job
async def run_step(server: str, step: str, broken: bool) -> None:
    tasks[server][step] = "running"
    try:
        for done in range(1, 6):
            await asyncio.sleep(0.06)
            current().progress(done, 5, step)
            if broken and done == 3:
                raise ConnectionError("the package mirror does not answer")
    except asyncio.CancelledError:
        print(f"interrupted: {step}")
        raise
    except ConnectionError:
        tasks[server][step] = "failed"
        raise
    tasks[server][step] = "done"


@job
async def settle(server: str) -> None:
    """Runs once every step has really stopped, and no cancel can interrupt it."""
    outcome = current().outcome
    assert outcome is not None
    print(f"finally_ sees: {outcome.status}")
    if outcome.status == "cancelled":
        servers.pop(server, None)
        tasks.pop(server, None)
    else:
        servers[server].status = "ready" if outcome.status == "completed" else "failed"


def provision(server: str, broken_step: str | None) -> Plan[list[None]]:
    steps = chain(*(run_step(server, step, step == broken_step) for step in STEPS))
    return batch([steps], name=f"provision {server}").finally_(settle(server))


async def create(runtime: Runtime, server: str, broken_step: str | None) -> Handle[list[None]]:
    servers[server], tasks[server] = Server("provisioning"), {}
    handle = await runtime.dispatch(provision(server, broken_step))
    servers[server].provisioning = handle.id
    return handle


async def destroy(runtime: Runtime, server: str) -> None:
    print(f"destroying {server}")
    handle = await runtime.get(servers[server].provisioning)
    await handle.cancel()


def show(snapshot: Snapshot) -> None:
    bar = "#" * round(20 * snapshot.progress)
    steps = f"{snapshot.completed} of {snapshot.total} steps"
    print(f"[{bar:.<20}] {snapshot.progress:4.0%}  {snapshot.status}, {steps}", flush=True)


async def main(ending: str) -> None:
    async with Runtime(":memory:") as runtime:
        handle = await create(runtime, "web-1", STEPS[1] if ending == "fail" else None)
        async for snapshot in handle.watch():
            show(snapshot)
            if ending == "destroy" and snapshot.status == "running" and snapshot.progress > 0.25:
                await destroy(runtime, "web-1")

        final = await (await runtime.get(handle.id)).snapshot()
        print(f"afterwards: {final.status}" + ("" if final.error is None else f" ({final.error})"))
        done = f"{final.completed} completed, {final.failed} failed, {final.cancelled} cancelled"
        print(f"steps: {done}")
        print("servers:", {name: server.status for name, server in servers.items()})
        print("tasks:", tasks)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Provision a pretend server.")
    endings = "complete", "destroy", "fail"
    parser.add_argument("ending", nargs="?", choices=endings, help="default: each in turn")
    chosen = parser.parse_args().ending
    logging.getLogger("asyncjobs").addHandler(logging.NullHandler())  # the handle has the error
    for ending in [chosen] if chosen else endings:
        print(f"--- {ending}")
        asyncio.run(main(ending))
