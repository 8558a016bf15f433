from asyncjobs import Runtime
from asyncjobs._stores.postgres import vacuum

from ..crashes.tools import echo, sql
from ..support.waiting import until


async def test_a_worker_vacuums_after_a_burst_without_waiting_for_autovacuum(postgres, monkeypatch):
    monkeypatch.setattr(vacuum, "DEAD_ROWS", 1000)
    url = postgres.new_schema()
    count = "SELECT pg_stat_get_vacuum_count('asyncjobs_nodes'::regclass)"
    async with Runtime(url) as runtime:
        await runtime.run(echo(0))
        assert sql(url, count) == ["0"]
        await runtime.dispatch_many(map(echo, range(600)))
        await until(lambda: sql(url, count) != ["0"])
