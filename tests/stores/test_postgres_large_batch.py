"""ASYNCJOBS_TEST_CHAINS=20000 runs this at full size."""

import asyncio
import os

from asyncjobs import PREVIOUS, Runtime, batch, chain, current, job

from ..crashes.tools import note, sql
from ..support.ledger import record, record_pid
from ..support.system import is_gone
from ..support.waiting import counts, listed
from ..support.workers import kill

CHAINS = int(os.environ.get("ASYNCJOBS_TEST_CHAINS", 1500))

# Counts, inside the database, each time that a job or a plan is given an outcome.
AUDIT = """
CREATE TABLE audit (node bigint);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql
    AS $$BEGIN INSERT INTO audit VALUES (NEW.id); RETURN NEW; END$$;
CREATE TRIGGER audit AFTER UPDATE ON asyncjobs_nodes FOR EACH ROW
    WHEN (NEW.finished_at IS DISTINCT FROM OLD.finished_at) EXECUTE FUNCTION audit()
"""


@job
async def first(ledger: str, number: int) -> int:
    await asyncio.sleep(0.002)
    if number == CHAINS // 5 and current().attempt == 1:
        record_pid(ledger, "victim")
        await asyncio.Event().wait()
    if number == CHAINS // 2:
        record(ledger, "halfway")
    return number


@job
async def second(number: int) -> int:
    return 2 * number


async def test_four_workers_finish_a_batch_through_a_kill_and_a_restart(
    own_postgres, workers, ledger, capfd
):
    db = own_postgres.new_schema()
    processes = {each.pid: each for each in await workers.start_many(4, db, lease=3)}
    sql(db, AUDIT)
    chains = batch(chain(first(ledger.path, n), second(PREVIOUS)) for n in range(CHAINS))
    plan = chains.then(note(ledger.path, "then")).finally_(note(ledger.path, "finally"))
    async with Runtime(db, work=False) as client:
        handle = await client.dispatch(plan)
        [line] = await ledger.has("victim")
        kill(processes.pop(int(line.split()[1])))
        await ledger.has("halfway")
        await asyncio.to_thread(own_postgres.stop, "immediate")
        assert ledger.lines("then") == []
        await asyncio.to_thread(own_postgres.start)

        assert counts(await handle.wait()) == {"completed": 2 * CHAINS}
        assert await listed(handle.results()) == [2 * n for n in range(CHAINS)]
    assert ledger.lines(("then", "finally")) == ["then", "finally"]
    [nodes] = sql(db, "SELECT count(*) FROM asyncjobs_nodes WHERE status = 'completed'")
    assert sql(db, "SELECT count(*) FROM audit") == [nodes]
    assert sql(db, "SELECT count(DISTINCT node) FROM audit") == [nodes]
    assert not any(map(is_gone, processes))
    server_log = (own_postgres.folder / "log").read_text()
    assert "deadlock" not in capfd.readouterr().err + server_log
