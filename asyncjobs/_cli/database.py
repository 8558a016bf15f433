"""`setup`, and the runtime behind the commands that need no application code."""

import asyncio
import os
from collections.abc import Awaitable, Callable

from .._admin.internals import is_in_memory, reconfigure, store_address, store_name
from .._base.system import shell_word
from .._runtime.runtime import Runtime
from .._stores.location import MEMORY
from .errors import CommandError
from .output import say
from .parameters import DB_VARIABLE


def with_client[T](
    db: str | None, action: Callable[[Runtime], Awaitable[T]], *, create: bool = False
) -> T:
    """Call `action` with a started runtime that runs no jobs."""
    if db is None or not db.strip():
        raise CommandError(f"name the database, as in `--db jobs.db`, or set {DB_VARIABLE}")
    runtime = Runtime(db, work=False)
    if is_in_memory(runtime):
        raise CommandError(f"no other process can reach {MEMORY}: name a file or a PostgreSQL URL")
    reconfigure(runtime, create=create)

    async def act() -> T:
        async with runtime:
            return await action(runtime)

    return asyncio.run(act())


def db_option(runtime: Runtime) -> str:
    """What a command that is suggested to the user needs in order to reach the same database."""
    if os.environ.get(DB_VARIABLE) == store_address(runtime):
        return ""
    name = store_name(runtime)
    return " --db URL" if "://" in name else f" --db {shell_word(name)}"


def setup(db: str | None) -> None:
    async def report(runtime: Runtime) -> None:
        say(f"{store_name(runtime)} is ready.", "green")

    with_client(db, report, create=True)
