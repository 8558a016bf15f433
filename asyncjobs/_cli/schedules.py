"""`schedules`."""

from collections.abc import Iterable
from datetime import datetime

from rich.table import Table

from .._admin.formats import relative
from .._admin.search import first
from .._base.stats import ScheduleStats
from .._runtime.runtime import Runtime
from .database import with_client
from .errors import CommandError
from .output import draw, mention_more, print_json, say, table


def schedules(db: str | None, action: str, name: str | None, limit: int, as_json: bool) -> None:
    if name is None and action != "list":
        raise CommandError(f"name the schedule: asyncjobs schedules {action} NAME")

    async def list_them(runtime: Runtime) -> None:
        store = runtime.schedules
        found = [await store.get(name)] if name else await first(store.find(), limit + 1)
        if as_json:
            print_json(found[:limit])
        elif not found:
            say("There are no schedules.")
        else:
            draw(schedule_table(found[:limit]))
            mention_more(len(found), limit, "first")

    async def steer(runtime: Runtime) -> None:
        assert name is not None
        if action == "run":
            say(f"Dispatched a run of {name} as {(await runtime.schedules.run_now(name)).id}.")
        else:
            await getattr(runtime.schedules, action)(name)
            say(f"{action.capitalize()}d the schedule {name}.")

    with_client(db, list_them if action == "list" else steer)


def schedule_table(found: Iterable[ScheduleStats], now: datetime | None = None) -> Table:
    def next_run(schedule: ScheduleStats) -> str:
        if schedule.paused:
            return "paused"
        return relative(schedule.next_run, now) if schedule.active else "no worker has it"

    rows = [(s.name, s.when, next_run(s), relative(s.last_run, now), s.skipped) for s in found]
    return table(["NAME*", "WHEN*", "NEXT RUN", "LAST RUN", "SKIPPED"], rows)
