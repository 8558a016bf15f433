import re

from asyncjobs import Runtime, batch, chain, end, flow, step

from ..support.waiting import reaches, until
from .jobs import broken, echo, exits_with, fails_once, hangs
from .support import links_of, text_of, visiting


def listed_ids(page):
    return re.findall('<tr data-key="(.*?)"', page.text)


async def test_the_overview_shows_queues_workers_activity_schedules_and_unserved_jobs(db):
    runtime = Runtime(db, queues=["default"], concurrency=7, shutdown_timeout=0)
    runtime.schedule("0 3 1 1 *", echo(), name="yearly")
    async with runtime, visiting(runtime) as site:
        await runtime.dispatch_many([echo().options(queue="elsewhere")] * 3)
        await reaches(await runtime.dispatch(hangs()), status="running")
        for handle in await runtime.dispatch_many([echo(), echo(), broken()]):
            await handle.wait()

        async def counted():
            page = await site.get("")
            return "2 completed 1 failed" in text_of(page, "throughput") and page

        page = await until(counted)
    assert re.search(
        r"default 1 0 0 0 . Pause elsewhere 0 3 0 0 [\d.]+m?s", text_of(page, "queues")
    )
    assert f"{echo.name} elsewhere 3" in text_of(page, "unserved")
    assert "default 1 / 7" in text_of(page, "workers")
    assert hangs.name in text_of(page, "longest")
    assert re.search(r"yearly 0 3 1 1 \* .* in \d+", text_of(page, "schedules"))
    assert "Failed plans 1" in text_of(page)


async def test_the_list_is_paged_and_keeps_its_filters(runtime, site):
    tagged = [echo(n).options(tags=["a&b"], queue="mail") for n in range(70)]
    others = [echo().options(queue="mail"), echo().options(tags=["a&b"]), broken()]
    handles = await runtime.dispatch_many([*others, *tagged])
    await runtime.drain()
    ids = [handle.id for handle in reversed(handles)]

    first = await site.get("work", params={"tag": "a&b", "queue": "mail", "status": "completed"})
    [older] = [link for link in links_of(first) if "before" in link.params]
    second = await site.get(older)
    assert (listed_ids(first), listed_ids(second)) == (ids[:50], ids[50:70])
    assert "Older" not in text_of(second)

    assert listed_ids(await site.get("work?status=failed&name=&tag=")) == [handles[2].id]
    assert listed_ids(await site.get("work", params={"name": broken.name})) == [handles[2].id]
    assert "No dispatched plan matches" in text_of(await site.get("work?name=nothing"))


async def test_a_plan_is_a_tree_with_progress_errors_and_callbacks(runtime, site):
    inner = batch([broken("no disk"), hangs("page 3")], allow_failures=True, name="inner")
    handle = await runtime.dispatch(chain(echo(1), inner).finally_(echo(2)), key="mine")
    await reaches(handle, failed=1, progress=2.25 / 3)

    page = await site.get("find?q=mine", follow_redirects=True)
    assert "75% 3 jobs 1 completed 1 running 1 failed" in text_of(page, "summary")
    assert re.search(
        r"echo value=1 completed .* inner batch running 0 / 2 .*ValueError: no disk failed "
        r".*page 3 running 25% .* finally \S+echo value=2 pending",
        text_of(page, "members"),
    )


async def test_a_job_shows_its_attempts_traceback_and_arguments(runtime, site):
    handle = await runtime.dispatch(broken("no disk").options(retries=1, backoff=0))
    await handle.wait()
    page = await site.get(f"work/{handle.id}")
    assert "raise ValueError(reason)" in text_of(page, "error")
    assert text_of(page, "arguments") == 'Arguments reason "no disk"'
    assert re.findall(r"Attempt \d", text_of(page, "history")) == ["Attempt 1", "Attempt 2"]


async def test_a_flow_shows_its_path_through_a_restart(runtime, site):
    handle = await runtime.dispatch(
        flow(
            step("drive", exits_with("NOBODY_HOME"), next="give", on={"NOBODY_*": "store"}),
            step("give", echo()),
            step("store", fails_once(), next=end("STORED")),
        )
    )
    await handle.wait()
    await handle.restart()
    await handle
    page = await site.get(f"work/{handle.id}")
    assert text_of(page, "path") == (
        "Path drive NOBODY_HOME store failed restart after it failed store completed"
    )
    assert "Exit status STORED" in text_of(page, "summary")


async def test_a_large_batch_is_paged_and_leads_to_its_failures(runtime, site):
    members = [*map(echo, range(110)), broken("the last")]
    handle = await runtime.dispatch(batch(members, allow_failures=True))
    await handle
    page = await site.get(f"work/{handle.id}")
    assert "ValueError: the last" in text_of(page, "failures")
    for first, last in (1, 50), (51, 100):
        shown = text_of(page, "members")
        assert f"{first} to {last} of 111" in shown
        assert re.findall(r"value=(\d+)", shown) == [str(n) for n in range(first - 1, last)]
        page = await site.get([link for link in links_of(page) if "from" in link.params][-1])
    assert "101 to 111 of 111" in text_of(page, "members")
    assert (await site.get(f"work/{handle.id}?from={10**14}")).status_code == 200


async def test_the_deepest_plan_is_shown_a_few_levels_at_a_time(runtime, site):
    plan = echo("at the bottom")
    for _ in range(99):
        plan = batch([plan])
    page = await site.get(f"work/{(await runtime.dispatch(plan)).id}")
    while "at the bottom" not in (shown := text_of(page, "members")):
        assert shown.endswith("1 more")
        page = await site.get(page.url.join(re.search('"more"><a href="(.*?)"', page.text)[1]))


async def test_secrets_are_masked_and_huge_arguments_cut_on_every_page(runtime, site):
    cut_in_its_password = "x" * 3980 + " db://me:hunter2hunter2@host"
    value = {"smtp": {"password": "hunter2"}, "url": cut_in_its_password, "rows": ["y" * 99] * 9999}
    alone = await runtime.dispatch(echo(value))
    member = await runtime.dispatch(batch([echo({"api_token": "hunter2"})]))
    for path in "work", f"work/{alone.id}", f"work/{member.id}":
        page = await site.get(path)
        assert "hunter2" not in page.text and "********" in page.text
        assert len(page.text) < 50_000
