"""DBOS on SQLite in WAL mode, with one thread, which is its fastest.

A workflow's steps run back to back in its worker, and never pass through the queue.
"""

import asyncio
import contextlib
import sqlite3
import threading

import sqlalchemy
from dbos import DBOS, DBOSClient

from ..orders import order_fields, total_of_fields

_POLL = 0.01

# Each queue is polled as often as is best for its workload.
_QUEUES = {"add_fees": _POLL, "check_out": 0.1}


@sqlalchemy.event.listens_for(sqlalchemy.Engine, "connect")
def _sync_every_commit(connection, _):
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")


@DBOS.step()
def price(fields):
    return total_of_fields(fields)


@DBOS.step()
def add_fee(amount):
    return amount + 1


@DBOS.workflow()
def add_fees(steps):
    amount = 0
    for _ in range(steps):
        amount = add_fee(amount)
    return amount


@DBOS.workflow()
def check_out(fields):
    return add_fee(add_fee(price(fields)))


class Client:
    def __init__(self, db, connection):
        self._dbos = DBOSClient(system_database_url=f"sqlite:///{db}")
        self._connection = connection

    async def workflow_steps(self, size):
        return self._enqueue("add_fees", size).get_result(polling_interval_sec=_POLL)

    async def workflows(self, size):
        handles = [self._enqueue("check_out", order_fields(number)) for number in range(size)]
        unfinished = "SELECT 1 FROM workflow_status WHERE status <> 'SUCCESS' LIMIT 1"
        while self._connection.execute(unfinished).fetchall():
            await asyncio.sleep(_POLL)
        return len(handles)

    def _enqueue(self, name, argument):
        options = {"queue_name": name, "workflow_name": name, "app_version": "1"}
        return self._dbos.enqueue(options, argument)


def _launch(db):
    DBOS(
        config={
            "name": "benchmark",
            "application_version": "1",
            "system_database_url": f"sqlite:///{db}",
            "max_executor_threads": 1,
            "log_level": "ERROR",
        }
    )
    DBOS.launch()


def _install(db):
    _launch(db)
    for name, interval in _QUEUES.items():
        DBOS.register_queue(name, polling_interval_sec=interval)
    DBOS.destroy()


@contextlib.asynccontextmanager
async def client(db):
    await asyncio.to_thread(_install, db)
    with contextlib.closing(sqlite3.connect(db, timeout=30)) as connection:
        yield Client(db, connection)


def work(db, on_job, begin):
    _launch(db)
    begin()
    threading.Event().wait()
