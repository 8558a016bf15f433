import json
import os

from asyncjobs import Limit, Rate, Runtime, batch, chain, current, job
from asyncjobs._operations import counts, erase

from ..crashes.tools import sql
from ..support.waiting import until
from ..support.workers import kill
from .doors import doors


@job(limit=Limit(1))
async def visit(name: str) -> None:
    await doors.visit(name)


@job(rate=Rate(1, per=3600))
async def metered() -> None:
    pass


@job(retries=1, backoff=600)
async def work(failures: int = 0) -> None:
    if current().attempt <= failures:
        raise ValueError


async def test_stats_show_queues_workers_and_activity(db, clock):
    async with Runtime(
        db, clock=clock, queues=["default", "mail", "idle"], concurrency=7, shutdown_timeout=0
    ) as runtime:
        began = clock.now()
        await runtime.pause("mail")
        plans = [work(), work(1), work(1).options(retries=0), work().options(delay=600)]
        await runtime.dispatch_many([*plans, work().options(queue="mail")])
        await clock.advance(30)
        await runtime.dispatch_many([work().options(queue=q) for q in ("mail", "elsewhere")])
        await clock.advance(5)
        running, _ = await runtime.dispatch_many([visit("a"), visit("b")])
        await until(lambda: doors.inside)

        async def with_activity():
            stats = await runtime.stats()
            return (stats.activity[-1].completed, stats.activity[-1].failed) == (1, 2) and stats

        stats = await until(with_activity)

    def shown(queue):
        return {name: value for name, value in stats.to_dict()["queues"][queue].items() if value}

    assert list(stats.queues) == ["default", "elsewhere", "idle", "mail"]
    assert shown("default") == {"delayed": 2, "blocked": 1, "pending": 3, "running": 1}
    assert shown("mail") == {"ready": 2, "pending": 2, "oldest_wait": 35, "paused": True}
    assert shown("idle") == {}
    [worker], [unserved], [longest] = stats.workers, stats.unserved, stats.longest_running
    assert (worker.pid, worker.concurrency, worker.running) == (os.getpid(), 7, 1)
    assert worker.queues == ("default", "mail", "idle")
    assert (unserved.name, unserved.queue, unserved.ready) == (work.name, "elsewhere", 1)
    assert (longest.id, longest.name, longest.started_at) == (running.id, visit.name, clock.now())
    assert (stats.failed, stats.now, stats.schedules) == (1, clock.now(), [])
    assert len(stats.activity) == 60 and stats.activity[-1].minute == began
    assert json.loads(json.dumps(stats.to_dict()))["now"] == "2030-01-01T00:00:35Z"


async def test_a_killed_worker_is_not_shown_and_its_jobs_are_unserved(tmp_path, workers):
    db = tmp_path / "jobs.db"
    process = await workers.start(db)
    async with Runtime(db, work=False) as client:
        await client.pause("default")
        await client.dispatch(work())
        stats = await client.stats()
        assert [each.pid for each in stats.workers] == [process.pid] and not stats.unserved
        kill(process)
        stats = await client.stats()
        assert stats.workers == [] and [each.name for each in stats.unserved] == [work.name]


def counted_in_rows(db):
    """What `stats` would say if it counted every row."""
    jobs = "SELECT count(*) FROM asyncjobs_nodes WHERE kind = 'job' AND "
    plans = "SELECT count(*) FROM asyncjobs_nodes WHERE parent IS NULL AND status = "
    parts = [f"{jobs} line >= 'q'", f"{jobs} line < 'e'", f"{jobs} line >= 'e' AND line < 'q'"]
    parts += [f"{plans} 'failed'", f"{plans} 'completed_with_failures'"]
    return tuple(map(int, sql(db, " UNION ALL ".join(parts))))


async def test_counts_stay_exact_through_every_change_and_take_few_rows(db, clock, monkeypatch):
    monkeypatch.setattr(counts, "_FOLD_EVERY", 7)
    monkeypatch.setattr(erase, "_ROWS", 8)

    async def check():
        await clock.advance(0)
        stats, queues = (found := await runtime.stats()), found.queues.values()
        waiting = [sum(getattr(q, n) for q in queues) for n in ("ready", "delayed", "blocked")]
        assert (*waiting, stats.failed, stats.completed_with_failures) == counted_in_rows(db)
        return [*waiting, stats.failed, stats.completed_with_failures]

    async with Runtime(db, clock=clock, queues=["default"], shutdown_timeout=0) as runtime:
        idle, doomed = work().options(queue="idle"), work(1).options(retries=0)
        plans = [idle, work(1), work().options(delay=60), doomed, chain(doomed, idle)]
        plans += [batch([doomed], allow_failures=True), batch([chain(work(), idle)] * 20)]
        plans += [batch([metered()] * 5), batch([work().options(delay=1)] * 3)]
        handles = await runtime.dispatch_many(plans * 3)
        for handle in handles[8::9]:
            await handle.stop()
        await clock.advance(2)
        assert await check() == [63, 6, 23, 6, 3]
        for handle in handles[:9]:
            await handle.delete(force=True)
            await check()
        for handle in handles[9:18]:
            await handle.cancel()
        await check()
        for handle in handles[9:18]:
            await handle.restart()
        await check()
        await clock.advance(601)
        await check()
        for _ in range(100):
            await runtime.dispatch(idle)
        await check()
    assert int(sql(db, "SELECT count(*) FROM asyncjobs_counts")[0]) < 90


async def test_the_oldest_wait_is_found_behind_newer_jobs_that_go_first(db, clock):
    async with Runtime(db, clock=clock, work=False) as client:
        for priority in 1, 0, 2:
            await client.dispatch(work().options(priority=priority))
            await clock.advance(10)
        assert (await client.stats()).queues["default"].oldest_wait == 30
