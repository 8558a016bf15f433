"""What is done to workers and to the database. Each fault undoes itself."""

import asyncio
import contextlib
import os
import resource
import signal
import sqlite3
import time
from collections import Counter

from . import ledger
from .fleet import LEASE
from .stored import results_since

_FULL_DISK = """
CREATE TABLE IF NOT EXISTS full_disk (since timestamptz);
CREATE OR REPLACE FUNCTION refuse_write() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF EXISTS (SELECT FROM full_disk) THEN RAISE disk_full; END IF;
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER refuse_write AFTER INSERT OR UPDATE OR DELETE ON asyncjobs_nodes
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_write()
"""


class Faults:
    def __init__(self, random, fleet, db, postgres):
        self._random, self._fleet, self._db, self._postgres = random, fleet, db, postgres
        self._frozen = set()
        self.began = time.time_ns() // 1000
        self.counts = Counter()

    @staticmethod
    def prepare(db, postgres):
        if postgres is not None:
            postgres.sql(_FULL_DISK, db)

    async def inflict(self, seconds, kill_interval):
        deadline = asyncio.get_running_loop().time() + seconds
        on_store = [self.fill_disk, self.hold_write_lock]
        if self._postgres is not None:
            on_store = [self.fill_disk, self.restart_server, self.cut_connections]
        lock = asyncio.Lock()  # the store has one fault at a time
        async with asyncio.TaskGroup() as faults:
            faults.create_task(
                self._repeat(deadline, kill_interval, [self.kill] * 8 + [self.terminate])
            )
            faults.create_task(self._repeat(deadline, min(12, seconds / 2), [self.freeze]))
            faults.create_task(self._repeat(deadline, min(5, seconds / 5), on_store, lock))
            if self._postgres is not None:
                await asyncio.sleep(self._random.uniform(0.2, 0.7) * seconds)
                await self._inflict(self.fail_over, lock)

    async def _repeat(self, deadline, interval, faults, lock=None):
        loop = asyncio.get_running_loop()
        while (pause := self._random.uniform(0, 2 * interval)) < deadline - loop.time():
            await asyncio.sleep(pause)
            await self._inflict(self._random.choice(faults), lock)

    async def _inflict(self, fault, lock):
        async with lock or contextlib.nullcontext():
            ledger.write("fault", fault.__name__)
            await fault()
            self.counts[fault.__name__] += 1

    def _victim(self):
        # The first is spared, so that much of the work runs with no excuse for a rerun.
        return self._random.choice([p for p in self._fleet.working[1:] if p not in self._frozen])

    async def kill(self):
        self._fleet.replace(self._victim(), "kill")

    async def terminate(self):
        self._fleet.replace(self._victim(), "terminate")

    async def freeze(self):
        self._frozen.add(process := self._victim())
        ledger.write("freeze", pid=process.pid)
        os.kill(process.pid, signal.SIGSTOP)
        await asyncio.sleep(self._random.choice([0.3, LEASE + 3]))
        ledger.write("thaw", pid=process.pid)
        os.kill(process.pid, signal.SIGCONT)
        await asyncio.sleep(0.5)  # to see what it does on waking
        self._frozen.discard(process)

    async def fill_disk(self):
        if self._postgres is not None:
            await asyncio.to_thread(
                self._postgres.sql, "INSERT INTO full_disk VALUES (now())", self._db
            )
            await asyncio.sleep(0.5)
            await asyncio.to_thread(self._postgres.sql, "DELETE FROM full_disk", self._db)
            return
        pids = [process.pid for process in self._fleet.working]
        for most in (self._random.choice([0, 50_000, 500_000]), resource.RLIM_INFINITY):
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    resource.prlimit(pid, resource.RLIMIT_FSIZE, (most, resource.RLIM_INFINITY))
            await asyncio.sleep(0.5)

    async def hold_write_lock(self):
        other = sqlite3.connect(self._db, timeout=30, isolation_level=None, check_same_thread=False)
        with contextlib.closing(other):
            await asyncio.to_thread(other.execute, "BEGIN IMMEDIATE")
            await asyncio.sleep(self._random.choice([0.2, 1.5]))

    async def restart_server(self):
        await asyncio.to_thread(self._postgres.restart, self._random.choice(["fast", "immediate"]))

    async def fail_over(self):
        """The ledger gets when commits were at risk, and which results the standby had."""

        def note_what_it_has(url):
            for value in results_since(url, self.began).values():
                ledger.write("kept", detail=value)

        ledger.write("lag")
        await asyncio.to_thread(self._postgres.let_standby_fall_behind)
        await asyncio.sleep(self._random.choice([0.05, 0.5]))
        await asyncio.to_thread(self._postgres.fail_over, note_what_it_has)
        ledger.write("failover")

    async def cut_connections(self):
        await asyncio.to_thread(
            self._postgres.sql,
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            f" WHERE application_name = 'asyncjobs' AND random() < {self._random.choice([0.3, 1])}",
        )
