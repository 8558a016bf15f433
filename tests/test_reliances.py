"""What asyncjobs needs of other libraries beyond what they document.

Each has an upper bound in pyproject.toml. Raise it once these pass on the new version.
"""

import asyncio
import sqlite3
import threading

import anyio
import asyncpg

from asyncjobs._stores.sqlite.connection import call, connect


async def test_anyio_cancels_through_the_tasks_own_method_and_ends_with_our_reason():
    """For `_worker/interruption.py`, which learns in this way that a cancellation got through."""
    messages, shield = [], anyio.CancelScope(shield=True)

    async def job():
        with anyio.CancelScope() as outer, shield:
            outer.cancel("our reason")
            await asyncio.sleep(0.001)
            assert messages == []
            shield.shield = False
            await asyncio.Event().wait()

    def cancel(msg=None):
        messages.append(msg)
        return asyncio.Task.cancel(task, msg)

    task = asyncio.create_task(job())
    task.cancel = cancel
    await task
    assert messages and messages[0].endswith("our reason")


async def test_aiosqlite_runs_a_function_of_ours_on_a_daemon_thread():
    """For `_stores/sqlite/connection.py`, which runs a whole transaction in one call."""
    async with connect(":memory:", 0) as thread:
        connection, ran_on = await call(thread, lambda it: (it, threading.current_thread()))
    assert isinstance(connection, sqlite3.Connection)
    assert ran_on.daemon and ran_on is not threading.current_thread()


async def test_asyncpg_has_its_socket_on_its_transport(postgres):
    """For `_stores/postgres/kept.py`, which keeps the socket from forked children."""
    connection = await asyncpg.connect(postgres.url)
    try:
        socket = connection._transport.get_extra_info("socket")
        assert socket.getsockname()[1] == await connection.fetchval("SELECT inet_client_port()")
    finally:
        await connection.close()
