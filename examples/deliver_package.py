"""Package a parcel, drive it to the address and hand it over. The driver can get lost.

What a lost driver means is the flow's choice, and it decides whether the run can be resumed:

    python examples/deliver_package.py A1 --if-lost stop --lost    # stopped
    python examples/deliver_package.py A1 --if-lost stop           # resumes at the drive

With `--if-lost fail` the run fails, and resumes likewise. With `--if-lost end` the parcel goes back
to the depot, the drive is abandoned, and the run is completed: it cannot be restarted.
"""

import argparse
import asyncio
import logging
import sys

from asyncjobs import (
    PREVIOUS,
    GiveUp,
    Handle,
    Inject,
    InvalidState,
    KeyConflict,
    NotFound,
    Plan,
    Runtime,
    end,
    fail,
    flow,
    job,
    step,
    stop,
)


def has_map() -> bool:
    """The state of the world. It is injected, as it may change between the runs of one plan."""
    return True


@job
async def package(order: str) -> str:
    print(f"Packaging order {order}")
    return f"parcel {order}"


@job
async def drive(parcel: str, *, knows_the_way: bool = Inject(has_map)) -> str:
    print(f"Driving with {parcel}")
    if not knows_the_way:
        raise GiveUp("the driver got lost")
    return parcel


@job
async def give(parcel: str) -> None:
    print(f"Handing over {parcel}")


def delivery(order: str, if_lost: str) -> Plan[None]:
    ending = {"end": end("RETURNED"), "stop": stop(), "fail": fail()}[if_lost]
    return flow(
        step("package", package(order), next="drive"),
        step("drive", drive(PREVIOUS), next="give", on={"FAILED": ending}),
        step("give", give(PREVIOUS)),
        name="delivery",
    )


async def has_ended(runtime: Runtime, order: str) -> bool:
    try:
        handle = await runtime.get(key=order)
    except NotFound:
        return False
    return (await handle.snapshot()).status.is_final


async def print_history(handle: Handle[None]) -> None:
    print("History:")
    for entry in await handle.history():
        status = f"after it {entry.status}" if entry.kind == "restart" else entry.status
        reason = "" if entry.error is None else f" ({entry.error.message})"
        print(f"  {entry.name:8} {status}{reason}")


async def deliver(order: str, if_lost: str, lost: bool, db: str) -> bool:
    runtime = Runtime(db)
    runtime.overrides[has_map] = lambda: not lost
    async with runtime:
        has_ended_before = await has_ended(runtime, order)
        handle = await runtime.dispatch(delivery(order, if_lost), key=order)
        if has_ended_before:
            try:
                await handle.restart()
            except InvalidState as refusal:
                print(refusal)
        final = await handle.wait()
        await print_history(handle)
    print(f"Order {order}: {final.status}" + ", and returned" * (final.exit_status == "RETURNED"))
    return final.status == "completed"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("order")
    parser.add_argument("--if-lost", choices=["end", "stop", "fail"], default="stop")
    parser.add_argument("--lost", action="store_true", help="the driver gets lost in this run")
    parser.add_argument("--db", default="deliveries.db")
    options = parser.parse_args()
    logging.getLogger("asyncjobs").addHandler(logging.NullHandler())  # the history shows failures
    try:
        completed = asyncio.run(deliver(options.order, options.if_lost, options.lost, options.db))
    except KeyConflict:
        sys.exit(f"Order {options.order} began with another --if-lost: give the same one.")
    sys.exit(0 if completed else 1)


if __name__ == "__main__":
    main()
