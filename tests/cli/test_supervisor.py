import os

from ..support.ledger import record
from ..support.system import KILL, WINDOWS, is_gone
from ..support.waiting import until
from .app import APP, crunch, deliver, hold
from .conftest import on_sqlite

VERSIONED = """
from asyncjobs import Runtime, job
runtime = Runtime("jobs.db")
@job(name="shop.mail.deliver")
async def deliver() -> str: return {!r}
"""


@on_sqlite
async def test_a_worker_that_dies_is_replaced_and_none_outlives_its_supervisor(
    start, db, client, ledger
):
    handle = await client.dispatch(hold(ledger.path))
    supervisor = start("work", APP, "--processes", 2, db=db)
    await supervisor.logs("worker_started", 2)
    [holding] = await ledger.has("holding")
    os.kill(victim := int(holding.split()[1]), KILL)
    started = await supervisor.logs("worker_started", 3)
    [died] = supervisor.events("worker_died")
    assert (died["worker_pid"], died["status"]) == (victim, KILL if WINDOWS else -KILL)
    record(ledger.path, "go")
    assert (await handle.wait()).status == "completed"

    supervisor.kill()
    await until(lambda: all(is_gone(each["pid"]) for each in started))
    assert len(supervisor.events("worker_stopped")) == 2


@on_sqlite
async def test_workers_that_stop_by_their_orders_are_not_replaced(start, db, client):
    handle = await client.dispatch(crunch(12))
    supervisor = start("work", APP, "--processes", 2, "--stop-when-empty", db=db)
    assert (await supervisor.result()).status == 0
    assert len(supervisor.events("worker_started")) == 2 and await handle == 144


async def test_an_app_that_never_starts_is_one_error_and_no_loop(start, tmp_path):
    (tmp_path / "broken.py").write_text("1 / 0")
    result = await start("work", "broken.py", "--processes", 2, cwd=tmp_path).result()
    assert "ZeroDivisionError: division by zero (broken.py, line 1)" in result.error


@on_sqlite
async def test_reload_picks_up_changed_code_and_outlasts_a_mistake(start, client, tmp_path):
    source = tmp_path / "versioned.py"

    def save(text):
        (draft := tmp_path / "draft").write_text(text)
        os.utime(draft, (1e9, 1e9))  # as for two edits within a second
        draft.replace(source)

    save(VERSIONED.format("one"))
    supervisor = start("work", source.name, "--reload", cwd=tmp_path)
    assert await client.run(deliver()) == "one"
    save(VERSIONED.format("two"))
    await supervisor.logs("worker_started", 2)
    assert await client.run(deliver()) == "two"

    save("def broken(:")
    assert "SyntaxError" in (await supervisor.logs("worker_cannot_start"))[0]["error"]
    save(VERSIONED.format("three"))
    assert await client.run(deliver()) == "three"
    supervisor.press_ctrl_c()
    assert (await supervisor.result()).status == 0
