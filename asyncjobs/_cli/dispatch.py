"""`dispatch`."""

import asyncio
import contextlib
import sys
from typing import Any

import msgspec

from .._admin.formats import duration
from .._admin.internals import is_in_memory, reconfigure
from .._base.text import printable
from .._client.handle import Handle
from .._plans.plan import Plan
from .._runtime.runtime import Runtime
from .._script.display import showing
from .._stores.location import MEMORY
from .application import load_runtime
from .arguments import make_call
from .database import db_option
from .embedding import as_invoked
from .errors import CommandError
from .job_names import find_job
from .output import print_json, say


def dispatch(app: str, job: str, assignments: list[str], delay: float | None, wait: bool) -> None:
    runtime = load_runtime(app)
    plan: Plan[Any] = make_call(find_job(job), assignments)
    if is_in_memory(runtime) and not wait:
        raise CommandError(
            f"the runtime of {app} is {MEMORY}, where no worker would find the job: "
            "give it a file, or add --wait to run the job here"
        )
    # Otherwise it would run whatever else is waiting too.
    reconfigure(runtime, work=is_in_memory(runtime))

    async def send() -> None:
        async with runtime:
            handle = await runtime.dispatch(plan.options(delay=delay) if delay else plan)
            if wait:
                await _wait(runtime, handle, app)
            elif sys.stdout.isatty():
                when = f", to start in {duration(delay)}" if delay else ""
                say(f"Dispatched {plan.name} as {handle.id}{when}.")
                await _mention_missing_worker(runtime, plan.name, app)
            else:
                print(handle.id)

    asyncio.run(send())


async def _wait(runtime: Runtime, handle: Handle[Any], app: str) -> None:
    await _mention_missing_worker(runtime, (await handle.snapshot()).name, app)
    async with showing(handle) if sys.stderr.isatty() else contextlib.nullcontext():
        final = await handle.wait()
    if final.status != "completed":
        what = f"failed: {final.error}" if final.status == "failed" else f"was {final.status}"
        more = f" (see `asyncjobs show {handle.id}{db_option(runtime)}`)"
        raise CommandError(f"{final.name} {what}{'' if is_in_memory(runtime) else more}")
    print_json(msgspec.to_builtins(await handle, enc_hook=_plain))


async def _mention_missing_worker(runtime: Runtime, job: str, app: str) -> None:
    if sys.stderr.isatty() and any(job == each.name for each in (await runtime.stats()).unserved):
        note = f"No worker can run it yet. Start one: asyncjobs work {app}"
        print(printable(as_invoked(note)), file=sys.stderr)


def _plain(value: Any) -> Any:
    """For the results that msgspec does not know: pydantic's models, and paths."""
    return value.model_dump(mode="json") if hasattr(value, "model_dump") else str(value)
