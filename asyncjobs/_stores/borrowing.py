"""Finding the driver's connection under what the application passed as `connection=`.

No library is imported for this: the application has loaded the one that it uses.
"""

import inspect
import sqlite3
from typing import Any

from .._base.errors import InvalidState
from .._base.unsuspended import is_blocking_call


async def driver_of(connection: Any) -> Any:
    _refuse_the_other_kind(connection)
    if hasattr(connection, "get_bind"):  # SQLAlchemy's session, or the scope that stands for one
        connection = await settled(connection.connection())
    if hasattr(connection, "exec_driver_sql"):
        await settled(connection.exec_driver_sql("SELECT 1"))  # it sends BEGIN only when it must
        is_async = hasattr(connection, "get_raw_connection")
        pooled = await connection.get_raw_connection() if is_async else connection.connection
        return pooled.driver_connection
    if hasattr(connection, "ensure_connection"):  # Django's
        connection.validate_no_broken_transaction()
        connection.ensure_connection()
        return connection.connection
    return connection


async def settled(value: Any) -> Any:
    """What a method returned, whether its library blocks or is async."""
    return await value if inspect.isawaitable(value) else value


def may_hold_sqlites_lock(driver: Any) -> bool:
    return isinstance(driver, sqlite3.Connection) and driver.in_transaction


def _refuse_the_other_kind(connection: Any) -> None:
    if hasattr(connection, "commit"):
        is_async = inspect.iscoroutinefunction(connection.commit)
    elif not (is_async := hasattr(connection, "fetchval")):  # asyncpg's
        return
    if is_async and is_blocking_call():
        raise InvalidState("this connection= is async: write `await runtime.dispatch(...)`")
    if not (is_async or is_blocking_call()):
        raise InvalidState(
            "this connection= blocks: write `runtime.dispatch_sync(...)`, in its own thread"
        )
