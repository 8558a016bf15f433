import asyncio
import socket
import sys
import urllib.error
import urllib.request
from typing import Any

import pytest

from asyncjobs import Runtime, Signal, batch, chain

from ..support.ledger import record
from ..support.waiting import listed, until
from ..web.jobs import tells
from .app import deliver, hold
from .conftest import on_sqlite, statuses


async def test_a_plan_is_stopped_restarted_cancelled_and_deleted_by_its_id(cli, client):
    id = (await client.dispatch(batch([deliver(), deliver()], name="two"))).id
    assert "cancel it first" in (await cli("delete", id)).error
    assert "cannot be restarted" in (await cli("restart", id)).error
    for command, said, status in [
        ("stop", "Stopped", "stopped"),
        ("restart", "Restarted", "pending"),
        ("cancel", "Cancelled", "cancelled"),
    ]:
        assert (await cli(command, id)).text == f"{said} two ({id}).\n"
        assert await statuses(client) == {id: status}
    assert "too late" in (await cli("stop", id)).error
    assert "Deleted" in (await cli("delete", id)).text
    assert "no work has the id" in (await cli("show", id)).error
    assert "is not an id" in (await cli("cancel", "17")).error

    unfinished = await client.dispatch(deliver())
    assert "Deleted" in (await cli("delete", unfinished.id, "--force")).text
    assert await statuses(client) == {}


@on_sqlite
async def test_cancel_interrupts_a_job_elsewhere_unless_told_not_to(cli, runtime, ledger):
    cut, spared = await runtime.dispatch_many([hold(ledger.path), hold(ledger.path)])
    await ledger.has("holding", 2)
    assert "Cancelling" in (await cli("cancel", spared.id, "--no-interrupt")).text
    assert "Cancel" in (await cli("cancel", cut.id)).text
    assert (await cut.wait()).status == "cancelled"
    record(ledger.path, "go")
    assert (await spared.wait()).status == "completed"
    assert "too late" in (await cli("cancel", spared.id)).error


@on_sqlite
async def test_a_large_cancel_is_seen_through_without_a_worker(cli, client):
    handle = await client.dispatch(batch([deliver() for _ in range(3000)]))
    assert "Cancel" in (await cli("cancel", handle.id)).text
    assert (await handle.snapshot()).status == "cancelled"


@on_sqlite
async def test_the_dashboard_is_served_behind_the_token_that_is_printed(start, cli, db, client):
    server = start("dashboard", "--port", 0, db=db)
    await until(lambda: server.output().endswith("\n") or server.poll() is not None)
    [url] = [word for word in server.output().split() if word.startswith("http://127.0.0.1:")]
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )
    with pytest.raises(urllib.error.HTTPError, match="403"):
        await asyncio.to_thread(browser.open, url.partition("?")[0])
    with await asyncio.to_thread(browser.open, url) as page:
        assert b"Queues" in page.read()
    server.press_ctrl_c()
    assert (await server.result()).err == ""

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in (await cli("dashboard", "--port", taken.getsockname()[1])).error


def test_the_dashboard_names_the_extra_that_it_needs(invoke, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("asyncjobs.web")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "`web` extra" in invoke("dashboard", "--db", "jobs.db").error


async def test_several_queues_are_paused_and_resumed_as_a_list(cli, client):
    async def paused():
        return [name for name, queue in (await client.stats()).queues.items() if queue.paused]

    assert (await cli("pause", "mail, post")).status == 0
    assert await paused() == ["mail", "post"]
    await client.pause("mail,post")
    await cli("resume", "mail,post")
    assert await paused() == ["mail", "post"]
    await cli("resume", "mail,post")
    assert await paused() == []


async def test_update_changes_a_waiting_job_and_cancel_says_how_far_it_reaches(cli, client):
    handle = await client.dispatch(deliver().options(delay=3600), key="mine")
    assert "say what to change" in (await cli("update", "mine")).error
    assert "not a duration" in (await cli("update", "mine", "--at", "soon")).error
    assert "Updated" in (await cli("update", "mine", "--at", "now", "--queue", "urgent")).text
    assert (await client.stats()).queues["urgent"].ready == 1
    await cli("update", handle.id, "--at", "2100-01-02T03:04Z", "--priority", "-3")
    assert (await handle.snapshot()).run_at.isoformat() == "2100-01-02T03:04:00+00:00"

    plan = await client.dispatch(batch([deliver(), deliver()], name="both"))
    member = await anext(plan.members())
    assert f"and with it all of both ({plan.id})" in (await cli("cancel", member.id)).text


async def test_schedules_are_listed_paused_resumed_run_and_deleted(cli, client):
    await client.schedules.set("nightly", "@daily", deliver())
    assert "Paused the schedule nightly." in (await cli("schedules", "pause", "nightly")).text
    assert "paused" in (await cli("schedules")).text and "paused" in (await cli("status")).text
    await cli("schedules", "resume", "nightly")
    assert [each["paused"] for each in (await cli("schedules", "list", "--json")).json] == [False]
    said = (await cli("schedules", "run", "nightly")).text
    assert (await anext(client.schedules.runs("nightly"))).id in said
    assert "name the schedule" in (await cli("schedules", "delete")).error
    assert "Deleted" in (await cli("schedules", "delete", "nightly")).text
    assert "nightly" in (await cli("schedules", "run", "nightly")).error


async def test_send_reads_json_or_text_and_show_has_the_output(cli, db):
    waits = [Signal("answer", Any).wait()] * 3
    async with Runtime(db) as runtime:
        handle = await runtime.dispatch(chain(tells(1), batch(waits, concurrency=1)), key="mine")
        await until(lambda: listed(runtime.find_jobs("waiting")))
        shown = (await cli("show", "mine")).text
        assert "waits for the signal answer" in shown and "line 0" in shown
        for value in ['{"ok": 1}', "--key", "k"], ["2", "--key", "k"], ["Ada"], []:
            assert "Sent answer" in (await cli("send", "mine", "answer", *value)).text
        assert await handle == [{"ok": 1}, "Ada", None]
    assert (await cli("send", "mine", "answer")).error


async def test_send_with_an_app_checks_the_value(start, client, db, tmp_path):
    source = "from asyncjobs import *\nruntime = Runtime('unused.db')\npaid = Signal('paid', int)"
    (tmp_path / "typed.py").write_text(source)
    handle = await client.dispatch(Signal("paid", Any).wait())
    sending = start("send", handle.id, "paid", "yes", "--app", tmp_path / "typed.py", db=db)
    assert "Expected `int`" in (await sending.result()).error
