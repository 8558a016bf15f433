import os
import re

from asyncjobs import PREVIOUS, Runtime, batch, chain, end, flow, job, step, stop

from ..support.waiting import listed, reaches, until
from .jobs import broken, echo, exits_with, fails_once, hangs, in_order, leaks, one_at_a_time
from .support import ids_on, link_named, links_of, listed_ids, text_of, visiting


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
    assert "Plans with failures 1" in text_of(page)


async def test_the_list_is_paged_and_keeps_its_filters(runtime, site):
    tagged = [echo(n).options(tags=["a&b"], queue="mail") for n in range(120)]
    others = [echo().options(queue="mail"), echo().options(tags=["a&b"]), broken()]
    handles = await runtime.dispatch_many([*others, *tagged])
    await runtime.drain()
    ids = [handle.id for handle in reversed(handles)]

    first = await site.get("work", params={"tag": "a&b", "queue": "mail", "status": "completed"})
    second = await site.get(link_named(first, "Older"))
    third = await site.get(link_named(second, "Older"))
    assert list(map(listed_ids, (first, second, third))) == [ids[:50], ids[50:100], ids[100:120]]
    assert "Older" not in text_of(third)
    assert listed_ids(await site.get(link_named(third, "Newer"))) == ids[50:100]
    assert listed_ids(await site.get(link_named(second, "Newer"))) == ids[:50]
    tags = [link for link in links_of(third) if "tag" in link.params]
    assert all(link.params["queue"] == "mail" for link in tags)

    assert listed_ids(await site.get("work?status=failed&name=&tag=")) == [handles[2].id]
    assert listed_ids(await site.get("work", params={"name": " JOBS.Broken "})) == [handles[2].id]
    assert "No plan matches" in text_of(await site.get("work?name=nothing"))


async def test_a_plan_is_a_tree_with_progress_errors_and_callbacks(runtime, site):
    inner = batch([broken("no disk"), hangs("page 3")], allow_failures=True, name="inner")
    handle = await runtime.dispatch(chain(echo(1), inner).finally_(echo(2)), key="mine")
    await reaches(handle, failed=1, progress=2.25 / 3)

    page = await site.get("find?q=mine", follow_redirects=True)
    assert "75% 3 jobs 1 completed 1 running 1 failed" in text_of(page, "summary")
    assert re.search(
        r"echo .*value=1 completed .* inner batch running 0 / 2 .*ValueError: no disk failed "
        r".*page 3 running 25% .* finally \S+echo value=2 pending",
        text_of(page, "members"),
    )


async def test_the_timeline_puts_steps_in_order_and_marks_the_slow_one(db, clock):
    @job(name="takes")
    async def takes(seconds: int) -> None:
        clock._now += seconds * 1_000_000  # advance() would wait for this job

    async with Runtime(db, clock=clock) as runtime, visiting(runtime) as site:
        handle = await runtime.dispatch(chain(takes(10), takes(70), takes(20)))
        await handle
        page = await site.get(f"work/{handle.id}")
    starts = re.findall(r'class="ran" x="([\d.]+)%"', page.text)
    assert [round(float(x), -1) for x in starts] == [0, 10, 80]
    assert re.findall(r"slowest seconds=(\d+)", text_of(page, "members")) == ["70"]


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
    await runtime.run(echo({"secret": "hunter2"}))
    for path in "work", "jobs", f"work/{alone.id}", f"work/{member.id}":
        page = await site.get(path)
        assert "hunter2" not in page.text and "********" in page.text
        assert len(page.text) < 50_000


async def test_a_secret_that_an_error_repeats_is_masked_on_every_page(runtime, site):
    for padding in "", "x" * 9000:
        call = leaks("hunter2", padding).options(retries=1, backoff=0)
        handle = await runtime.dispatch(chain(batch([call])))
        await handle.wait()
        [job] = await listed(handle.failures())
        for path in "work", "jobs", "errors", *(f"work/{i}" for i in (handle.id, job.id)):
            page = await site.get(path)
            assert "was refused" in page.text and "hunter2" not in page.text, path
            assert "swordfish" not in page.text, path
    assert await ids_on(site, "jobs?error=hunter2") == []


async def test_each_figure_leads_to_the_jobs_that_it_counts(runtime, site):
    await runtime.pause("mail")
    mail, later = echo().options(queue="mail"), echo().options(delay=600)
    members = [mail, mail, later, broken().options(retries=1, backoff=600), *[one_at_a_time()] * 4]
    await reaches(await runtime.dispatch(batch(members)), running=1)
    await runtime.run(batch([broken(), echo()], allow_failures=True))

    async def has_settled():
        return (await runtime.stats()).queues["default"].delayed == 2

    await until(has_settled)
    page = await site.get("")
    figures = re.findall(
        r'href="([^"]*)">(?:(?:Running|Pending|Plans)[\w ]*<b[^>]*>)?(\d+)<', page.text
    )
    assert [int(count) for _, count in figures] == [1, 7, 1, 1, 2, 3, 2]
    for link, count in figures:
        assert len(await ids_on(site, link.replace("&amp;", "&"))) == int(count), link
    assert re.search(r"limit \S+one_at_a_time 1 of 1 taken \w+ 3", text_of(page, "gates"))


async def test_a_completed_job_shows_previous_its_result_its_wait_and_its_worker(runtime, site):
    handle = await runtime.dispatch(
        chain(batch([echo("<b>"), echo({"pin": 1234})]), echo(PREVIOUS))
    )
    await handle
    _, last = await listed(handle.members())
    page, value = await site.get(f"work/{last.id}"), '[ "<b>", { "pin": "********" } ]'
    assert text_of(page, "arguments") == f"Arguments value PREVIOUS {value}"
    assert text_of(page, "result") == f"Result {value}"
    assert text_of(await site.get(f"work/{handle.id}"), "result") == f"Result {value}"
    attempt = rf"Attempt 1 completed [\d.]+m?s [\d.]+m?s .* \S+:{os.getpid()}$"
    assert re.search(attempt, text_of(page, "history"))


async def test_a_waiting_job_says_what_for_and_links_to_who_holds_it(db):
    async with Runtime(db, queues=["default", "mail"], shutdown_timeout=0) as runtime:
        await runtime.pause("mail")
        holder, failed = await runtime.dispatch_many([one_at_a_time(), in_order("a")])
        await reaches(holder, running=1), await failed.wait()
        retried = await runtime.dispatch(broken().options(retries=1, backoff=600))
        await reaches(retried, status="pending", attempt=1)
        steps = await runtime.dispatch(chain(hangs(), echo()))
        stopped = await runtime.dispatch(chain(echo().options(delay=600)))
        await stopped.stop()
        expected = {
            one_at_a_time(): (f"the limit {one_at_a_time.name}, of 1 at once", holder),
            in_order("a"): ("an earlier call with the same key", failed),
            echo().options(delay=7300): ("its time, in 2h", None),
            echo().options(queue="mail"): ("the paused queue mail", None),
            echo().options(queue="none"): ("a worker that has this job and serves none", None),
        }
        waiters = dict(zip(await runtime.dispatch_many(expected), expected.values(), strict=True))
        waiters[retried] = "its retry, in 9m", None
        waiters[(await listed(steps.members()))[1]] = "its turn", steps
        waiters[(await listed(stopped.members()))[0]] = "a restart", stopped
        async with visiting(runtime) as site:
            everything = text_of(await site.get("jobs"))
            for waiter, (reason, other) in waiters.items():
                page = await site.get(f"work/{waiter.id}")
                assert f"Waits for {reason}" in text_of(page, "summary")
                assert f"waits for {reason}" in everything
                holders = re.findall(
                    r'work/([\w-]+)"', page.text.split('id="wait"')[1].split("</p>")[0]
                )
                assert holders == ([other.id] if other else [])
            history = text_of(await site.get(f"work/{retried.id}"), "history")
    assert re.findall(r"Attempt \d", history) == ["Attempt 1", "Attempt 2"]


async def test_a_flow_that_is_not_done_does_not_look_it(runtime, site):
    steps = (
        step("a", echo(), next=stop(restart_at="b")),
        step("b", echo(), next="c"),
        step("c", echo()),
    )
    handle = await runtime.dispatch(flow(*steps))
    await handle.wait()
    page = await site.get(f"work/{handle.id}")
    assert text_of(page, "path") == "Path a completed b to come c to come"
    assert text_of(page, "summary").startswith("33% Waits for a restart")
    assert "progressbar" not in (await site.get("work")).text


async def test_all_failures_and_the_whole_history_of_a_large_batch_come_in_pages(runtime, site):
    members = [*[echo()] * 160, *[broken(f"row {n} is bad") for n in range(55)]]
    handle = await runtime.dispatch(batch(members, allow_failures=True))
    await handle, await (await runtime.dispatch(broken("another"))).wait()
    page = await site.get(f"work/{handle.id}")
    failures = await site.get(link_named(page, "all 55"))
    assert len(listed_ids(failures) + await ids_on(site, link_named(failures, "Older"))) == 55

    entries = page.text.count('id="entry-')
    while ">Later<" in page.text:
        page = await site.get(link_named(page, "Later"))
        entries += page.text.count('id="entry-')
    assert entries == 215

    page = await site.get("errors?deep=1")
    assert re.search(r"56 failed jobs.* is bad 55 .* ValueError: another 1 ", text_of(page))
    assert len(await ids_on(site, link_named(page, "1"))) == 1
    assert len(await ids_on(site, link_named(page, "55"))) == 50


async def test_the_box_finds_an_id_a_key_a_name_or_an_argument(runtime, site):
    handle = await runtime.dispatch(chain(echo("Ada@Example.com"), broken()), key="a/b c")
    await handle.wait()
    mail, failed = await listed(handle.members())
    for typed in f" {handle.id.upper()} ", "a/b c ":
        assert (await site.get("find", params={"q": typed})).headers["location"].endswith(handle.id)
    for typed, wanted in (" ada@example", mail), ("Broken ", failed):
        found = await site.get("find", params={"q": typed}, follow_redirects=True)
        assert await ids_on(site, found.url) == [wanted.id]
