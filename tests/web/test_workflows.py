"""Signals, output and the kinds of plan that wait, as operators meet them."""

import json
import re

from asyncjobs import PREVIOUS, batch, chain, race, sleep
from asyncjobs.web import _streams, output_events

from ..support.waiting import listed, until
from .jobs import approval, asks, compensates, echo, gives_up, tells
from .support import OWN_PAGE, ids_on, link_named, text_of, whole_page


async def test_a_wait_is_found_explained_and_answered_once(runtime, site):
    handle = await runtime.dispatch(chain(asks(), asks()))
    [id] = await until(lambda: ids_on(site, "jobs?state=waiting"))
    assert "Awaiting a signal 1" in text_of(await site.get(""))
    page = await site.get(f"work/{handle.id}")
    assert "waits for the signal approval, with a timeout in 2h" in text_of(page, "members")
    assert 'name="name" value="approval"' in page.text

    async def send(value):
        form = {"name": "approval", "value": value, "nonce": "1"}
        return await site.post(f"work/{id}/send", data=form, headers=OWN_PAGE)

    assert "begins like JSON" in text_of(await send("{ok: true}"))
    assert (await send("yes")).status_code == 400
    assert [(await send('{"ok": true}')).status_code for _ in range(2)] == [303, 303]
    await handle.send(approval, {"ok": False})
    assert await handle is False  # the second wait did not get a copy of the first value


async def test_sleeps_races_and_undos_are_in_the_tree(runtime, site):
    plan = chain(echo(1).undo(echo(PREVIOUS)), race([sleep(7300), approval.wait()]))
    handle = await runtime.dispatch(plan)
    await until(lambda: ids_on(site, "jobs?state=waiting"))
    assert re.search(
        "undo .*echo .*race .*waits for the end of its sleep, in 2h.* for the signal approval",
        text_of(await site.get(f"work/{handle.id}"), "members"),
    )


async def test_output_and_results_are_paged_masked_and_escaped(runtime, site):
    handle = await runtime.dispatch(chain(tells(60, "hunter2"), tells(1)))
    await handle
    first, second = await listed(handle.members())
    page = await site.get(f"work/{first.id}")
    earlier = await site.get(link_named(page, "Earlier"))
    numbers = re.findall(r"<i>line (\d+)\\n\*+", text_of(earlier, "output") + text_of(page))
    assert numbers == list(map(str, range(60))) and "Earlier" not in text_of(earlier, "output")
    assert "hunter2" not in page.text and "<i>" not in page.text
    assert text_of(page, "result") == 'Result "used ********"'
    assert text_of(await site.get(f"work/{second.id}"), "output") == 'Output 61 "<i>line 0\\n"'


async def test_only_its_own_page_takes_a_workflow_back_to_a_step(runtime, site):
    handle = await runtime.dispatch(compensates())
    await handle.wait()
    for section in "jobs", "work":
        question = (await whole_page(site, f"{section}/ask?action=restart"))[-1]
        assert "There is nothing to restart" in text_of(question)
    assert "ran further steps" in text_of(await site.get(f"work/{handle.id}"), "summary")
    [step] = await listed(handle.failures())
    assert "back to this step?" in (await site.get(f"work/{step.id}")).text


async def test_a_workflow_that_fails_by_itself_is_among_the_failed(runtime, site):
    for plan in gives_up(), batch([gives_up()]):
        await (await runtime.dispatch(plan)).wait()
    assert len(await ids_on(site, "jobs?state=failed&error=by+itself")) == 2


async def test_output_events_resume_and_end(runtime, monkeypatch):
    async def events(after):
        return b"".join(await listed(output_events(handle, after))).decode().split("\n\n")[1:-1]

    handle = await runtime.dispatch(asks())
    await until(lambda: listed(runtime.find_jobs("waiting")))
    monkeypatch.setattr(_streams, "_LIFETIME", 0.05)
    first, second = await until(lambda: events("not a position"))
    assert first.startswith("id: 1\ndata: ") and second.startswith("id: 2\n")
    assert json.loads(first.partition("data: ")[2])["value"] == "<i>line 0\n"

    monkeypatch.setattr(_streams, "_LIFETIME", 3600)
    await handle.send(approval, {"ok": True})
    again, end = await events("1")
    assert again == second and end.endswith('event: end\ndata: {"status": "completed"}')
