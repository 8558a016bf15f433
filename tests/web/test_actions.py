from asyncjobs import batch, chain

from ..support.waiting import listed, reaches
from .jobs import broken, echo, fails_once, hangs
from .support import links_of, press, text_of


def buttons(page):
    return [link.path.rpartition("/")[2] for link in links_of(page, 'method="post" action')]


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
    assert "Too late" in text_of(await press(site, f"{here}/stop"))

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


async def test_restart_all_takes_the_failures_that_match_the_filter(runtime, site):
    matching = await runtime.dispatch_many([fails_once().options(tags=["a&b"])] * 60)
    other = await runtime.dispatch(fails_once())
    await runtime.drain()
    page = await site.get("work", params={"status": "failed", "tag": "a&b"})
    [button] = links_of(page, 'method="post" action')
    assert "Restarted 60 failed plans." in text_of(await press(site, button))
    assert {(await handle.wait()).status for handle in matching} == {"completed"}
    assert (await other.snapshot()).status == "failed"


async def test_a_queue_of_any_name_is_paused_and_resumed(runtime, site):
    name = "a/b ?&#%"
    await runtime.dispatch(echo().options(queue=name, delay=3600))
    page = await site.get("")
    for paused in True, False:
        [button] = [b for b in links_of(page, "action") if b.params.get("queue") == name]
        page = await press(site, button)
        assert (await runtime.stats()).queues[name].paused is paused
