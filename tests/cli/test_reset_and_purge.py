import asyncio
import io
import re
from collections import Counter
from datetime import UTC, datetime, timedelta

from asyncjobs import Runtime, batch, chain
from asyncjobs._admin import bulk
from asyncjobs._queries.selection import FAILED, Selection
from asyncjobs.testing import Clock

from ..support.workers import kill
from . import app
from .app import block_loop, bounce, bounce_parcel, deliver, hold, refuse
from .conftest import on_sqlite, run_to_end, statuses


async def test_reset_asks_and_then_restarts_the_plans_in_which_the_job_failed(cli, db, client):
    done, bare, nested, allowed, other = await run_to_end(
        db,
        deliver(),
        bounce(),
        chain(deliver(), bounce()),
        batch([bounce()], allow_failures=True),
        bounce_parcel(),
    )
    before = await statuses(client)
    declined = await cli("reset", "mail.bounce", typed="\n")
    question = "Restart 3 plans (1 completed with allowed failures) for shop.mail.bounce? [y/N]"
    assert question in declined.out and "nothing was changed" in declined.error
    assert "--yes" in (await cli("reset")).error
    assert "ambiguous" in (await cli("reset", "bounce", "--yes")).error
    assert "only for shop.mail.bounce, shop.post.bounce" in (await cli("reset", "bonce", "-y")).text
    assert await statuses(client) == before

    assert "Restarted 3 plans." in (await cli("reset", "mail.bounce", typed="y\n")).text
    after = await statuses(client)
    assert (after[done], after[other]) == ("completed", "failed")
    assert not any(after[id].is_final for id in (bare, nested, allowed))
    assert (await cli("reset", "--yes")).text == "Restarted 1 plan.\n"
    assert "Nothing to reset" in (await cli("reset")).text


async def test_reset_frees_a_dead_workers_job_and_never_a_live_ones(
    cli, db, client, workers, ledger
):
    async def held_by_a_worker(job, queue):
        handle = await client.dispatch(job(ledger.path).options(queue=queue))
        holding = len(ledger.lines())
        worker = await workers.start(db, module=app.__name__, queues=[queue])
        await ledger.has("holding", holding + 1)
        return handle, worker

    # This worker is alive, though in no state to rescue the other's job itself.
    kept, _ = await held_by_a_worker(block_loop, "blocked")
    stalled, doomed = await held_by_a_worker(hold, "doomed")
    assert "Nothing to reset" in (await cli("reset", "--yes")).text
    kill(doomed)
    while "Nothing" in (asked := await cli("reset", "hold")).out:
        pass  # PostgreSQL takes a moment to notice
    assert "Free 1 stalled job for shop.hold?" in asked.out
    assert "Nothing to reset" in (await cli("reset", "deliver", "--yes")).text
    assert (await cli("reset", "--yes")).text == "Freed 1 stalled job.\n"
    assert await statuses(client) == {kept.id: "running", stalled.id: "pending"}


async def test_purge_deletes_failed_work_by_job_and_age(cli, db, client):
    async with Runtime(db, clock=Clock(datetime.now(UTC) - timedelta(days=3))) as past:
        await (await past.dispatch(bounce())).wait()
    done, _, _, other = await run_to_end(
        db, deliver(), chain(bounce()), batch([bounce()], allow_failures=True), refuse()
    )
    waiting = (await client.dispatch(bounce())).id
    assert "Nothing to purge" in (await cli("purge", "--older-than", "4d")).text
    asked = (await cli("purge", "--older-than", "2d", typed="yes\n")).text
    assert "Delete 1 failed plan older than 2d?" in asked and "Deleted 1 plan." in asked
    assert (await cli("purge", "bounce", "--yes")).text == "Deleted 2 plans.\n"
    assert await statuses(client) == {done: "completed", other: "failed", waiting: "pending"}


@on_sqlite
async def test_purge_leaves_what_came_or_changed_while_it_asked(cli, db, client):
    doomed, restarted = await run_to_end(db, bounce(), bounce())
    loop = asyncio.get_running_loop()

    async def meanwhile():
        await run_to_end(db, refuse())
        await (await client.get(restarted)).restart()

    class SlowAnswer(io.StringIO):
        def readline(self):
            asyncio.run_coroutine_threadsafe(meanwhile(), loop).result()
            return "y\n"

    assert "Deleted 1 plan." in (await cli("purge", typed=SlowAnswer())).text
    left = await statuses(client)
    assert doomed not in left and sorted(left.values()) == ["failed", "pending"]


async def test_purge_pending_cancels_waiting_work_and_interrupts_nothing(cli, db, ledger):
    elsewhere = deliver().options(queue="unserved")
    async with Runtime(db, queues=["default"], shutdown_timeout=0) as runtime:
        running, at_work, partly, later_step, delayed, stopped = await runtime.dispatch_many(
            [
                hold(ledger.path),
                chain(hold(ledger.path), deliver()),
                batch([hold(ledger.path), elsewhere]),
                chain(elsewhere, refuse()),
                deliver().options(delay=3600).finally_(refuse().options(queue="unserved")),
                elsewhere,
            ]
        )
        await stopped.stop()
        await ledger.has("holding", 3)
        assert "Nothing" in (await cli("purge", "--pending", "--older-than", "1h")).text
        assert (await cli("purge", "refuse", "--pending", "-y")).text == "Cancelled 1 plan.\n"
        assert (await later_step.snapshot()).status == "cancelled"
        asked = (await cli("purge", "--pending", typed="y\n")).text
        assert "Cancel 2 waiting plans (1 partly run)?" in asked
        now = await statuses(runtime)
        assert [now[each.id] for each in (running, at_work, partly, delayed, stopped)] == [
            *("running", "running", "cancelling", "cancelling", "stopped")
        ]
        assert (await partly.snapshot()).running == 1


async def test_restart_failed_takes_each_match_once_over_many_pages(db, caplog):
    tagged = bounce().options(tags=["a"], queue="mail")
    await run_to_end(db, *[tagged] * 230, refuse(), chain(refuse(), name="outer"))
    caplog.clear()
    async with Runtime(db) as runtime:  # a worker, which fails them again meanwhile
        assert await bulk.restart(runtime, Selection(FAILED, tag="a", queue="default")) == 0
        assert await bulk.restart(runtime, Selection(FAILED, tag="a", queue="mail")) == 230
        assert await bulk.restart(runtime, Selection(FAILED, "shop.refuse", ["outer"])) == 1
        await runtime.drain()
    failed_again = Counter(re.findall(r"job_failed job='(.*?)'", caplog.text))
    assert failed_again == {"shop.mail.bounce": 230, "shop.refuse": 1}
