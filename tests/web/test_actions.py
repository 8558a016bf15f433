import re

import pytest

from asyncjobs import batch, chain, flow, step
from asyncjobs.web import _actions

from ..support.waiting import listed, reaches
from .jobs import broken, echo, fails_once, hangs
from .support import links_of, press, text_of, visiting, whole_page


def buttons(page):
    actions = [link.path.rpartition("/")[2] for link in links_of(page, 'method="post" action')]
    return [action for action in actions if action != "send"]


async def test_a_plan_is_stopped_restarted_cancelled_and_deleted(runtime, site):
    await runtime.pause("default")
    handle = await runtime.dispatch(chain(hangs(), echo()))
    here = f"work/{handle.id}"
    assert buttons(await site.get(here)) == ["stop", "cancel"]

    await press(site, f"{here}/stop")
    assert (await handle.wait()).status == "stopped"
    assert buttons(await site.get(here)) == ["restart", "cancel"]

    await press(site, f"{here}/restart")
    await press(site, "queues/resume?queue=default")
    await reaches(handle, running=1)
    assert "Cancelled." in text_of(await press(site, f"{here}/cancel"))
    assert (await handle.wait()).status == "cancelled"
    assert buttons(await site.get(here)) == ["restart", "delete"]
    assert "Nothing more was done" in text_of(await press(site, f"{here}/stop"))

    assert "Deleted." in text_of(await press(site, f"{here}/delete"))
    assert (await site.get(here)).status_code == 404


async def test_one_member_is_restarted_from_its_own_page(runtime, site):
    handle = await runtime.dispatch(batch([fails_once(), broken()], allow_failures=True))
    await handle
    first, _ = await listed(handle.members())
    assert buttons(await site.get(f"work/{first.id}")) == ["restart"]
    await press(site, f"work/{first.id}/restart")
    final = await handle.wait()
    assert (final.completed, final.failed) == (1, 1)


async def ask(site, url):
    """The question, once it has been counted, and where its button posts to."""
    page = (await whole_page(site, url))[-1]
    return text_of(page, "question"), *links_of(page, 'method="post" action')


async def agree(site, button):
    page = await press(site, button)
    while 'id="go-on"' in page.text:
        page = await press(site, *links_of(page, 'method="post" action'))
    return text_of(page)


@pytest.mark.parametrize("section", ["jobs", "work"])
async def test_restart_all_counts_asks_and_takes_each_match_once(
    runtime, site, section, monkeypatch
):
    monkeypatch.setattr(_actions, "_SECONDS", 0)
    tagged = broken().options(tags=["a&b"])
    matching = await runtime.dispatch_many([tagged] * 110 + [chain(broken()).options(tags=["a&b"])])
    other = await runtime.dispatch(broken())
    await runtime.drain()
    question, button = await ask(site, f"{section}/ask?action=restart&tag=a%26b")
    assert re.match(r"Restart 111 \w+\? All that match, on every page: tag: a&b", question)
    latecomer = await runtime.dispatch(tagged)
    await latecomer.wait()

    assert "Restarted 111 " in await agree(site, button)
    await runtime.drain()
    assert "Nothing more was done" in await agree(site, button)
    for handle in matching[0], matching[-1], other, latecomer:
        kinds = [entry.kind for entry in await handle.history()]
        assert kinds.count("restart") == (handle in matching)


async def test_a_selection_is_run_now_cancelled_and_deleted(runtime, site):
    later = echo().options(delay=3600)
    first, second, third, plan = await runtime.dispatch_many([*[later] * 3, batch([later] * 2)])
    member, _ = await listed(plan.members())

    async def on(action, *handles):
        picks = "".join(f"&pick.{handle.id}=on" for handle in handles)
        question, button = await ask(site, f"jobs/ask?action={action}&state=scheduled{picks}")
        return question, await agree(site, button)

    assert (await on("run", first))[0].startswith("Run 1 job now? From the 1 that you selected")
    await first
    question, answer = await on("cancel", first, second, member)
    assert "Cancel 2 jobs?" in question and "1 job will be left alone" in question
    assert "1 of them is inside a plan that is then cancelled too" in question
    assert "Cancelled 2 jobs." in answer and (await plan.wait()).status == "cancelled"
    assert "Deleted 2 jobs." in (await on("delete", first, second, third, member))[1]
    assert [each.id async for each in runtime.find()] == [plan.id, third.id]


@pytest.mark.parametrize(
    ("inner", "spreads"),
    [
        (chain, True),
        (lambda job: flow(step("only", job)), True),
        (lambda job: batch([job, echo().options(delay=600)]), True),
        (lambda job: batch([job, echo().options(delay=600)], allow_failures=True), False),
    ],
)
async def test_cancel_on_a_member_names_all_that_it_ends(local_runtime, inner, spreads):
    handle = await local_runtime.dispatch(chain(inner(hangs()), echo(), name="outer"))
    await reaches(handle, running=1)
    [job] = await listed(local_runtime.find_jobs("running"))
    async with visiting(local_runtime) as site:
        page = await site.get(f"work/{job.id}")
        assert ("Cancel all of outer<" in page.text) == spreads
        assert ("and with it all of outer?" in page.text) == spreads
        await press(site, f"work/{job.id}/cancel")
    await (await local_runtime.get(job.id)).wait()
    assert (await handle.snapshot()).status.startswith("cancel") == spreads


async def test_there_is_no_restart_button_where_a_restart_would_be_refused(runtime, site):
    handle = await runtime.dispatch(chain(batch([broken()], allow_failures=True), echo()))
    await handle
    [job] = await listed(handle.failures())
    page = await site.get(f"work/{job.id}")
    assert buttons(page) == [] and "a later step" in text_of(page, "summary")


async def test_a_stop_is_undone_at_once_is_in_the_history_and_loses_its_notice(runtime, site):
    handle = await runtime.dispatch(chain(hangs(), echo()))
    await reaches(handle, running=1)
    page = await press(site, f"work/{handle.id}/stop")
    assert 'id="notice"' in page.text and buttons(page)[0] == "restart"
    await press(site, links_of(page, 'method="post" action')[0])
    page = await site.get(page.url)
    assert 'id="notice"' not in page.text and (await handle.snapshot()).status == "running"
    assert re.search("Stop .* Restart ", text_of(page, "history"))


async def test_a_schedule_is_run_once_paused_and_resumed(runtime, site):
    await runtime.schedules.set("a/b &c", "@yearly", echo())
    run, pause = links_of(await site.get("schedules"), 'method="post" action')
    first, again = await press(site, run), await press(site, run)
    [only] = await listed(runtime.schedules.runs("a/b &c"))
    assert first.url.path == again.url.path and only.id in first.url.path
    page = await press(site, pause)
    assert (await runtime.schedules.get("a/b &c")).paused and only.id in page.text
    await press(site, links_of(page, 'method="post" action')[1])
    assert not (await runtime.schedules.get("a/b &c")).paused


async def test_a_queue_of_any_name_is_paused_and_resumed(runtime, site):
    name = "a/b ?&#%"
    await runtime.dispatch(echo().options(queue=name, delay=3600))
    page = await site.get("")
    for paused in True, False:
        [button] = [b for b in links_of(page, "action") if b.params.get("queue") == name]
        page = await press(site, button)
        assert (await runtime.stats()).queues[name].paused is paused
