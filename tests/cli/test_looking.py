import json

from asyncjobs import Runtime, batch, chain

from ..support.waiting import until
from .app import bounce, bounce_parcel, deliver, hold, refuse
from .conftest import on_sqlite, run_to_end

NASTY = "[bold]x[/] :smile: \x1b[2J\x9b'; DROP TABLE t; --"
AS_TEXT = r"[bold]x[/] :smile: \x1b[2J\x9b'; DROP TABLE t; --"


async def test_list_and_failed_filter_and_say_when_there_is_more(cli, db):
    done, bare, nested, allowed, other = await run_to_end(
        db,
        deliver("Ada").options(tags=["vip"], queue="mail"),
        bounce(),
        chain(deliver(), bounce("deep down"), name="outer"),
        batch([deliver(), refuse()], allow_failures=True),
        bounce_parcel(),
    )

    async def ids(*args):
        return [plan["id"] for plan in (await cli(*args, "--json")).json]

    assert await ids("list") == [other, allowed, nested, bare, done]
    assert await ids("list", "--status", "pending,completed") == [allowed, done]
    assert await ids("list", "--tag", "vip") == await ids("list", "--queue", "mail") == [done]
    assert await ids("list", "--name", "outer") == [nested]
    assert await ids("failed") == [other, allowed, nested, bare]
    assert await ids("failed", "mail.bounce") == [nested, bare]
    assert await ids("failed", "refuse") == [allowed]
    assert await ids("failed", "deliver") == await ids("failed", "fuse") == []
    assert "ambiguous" in (await cli("failed", "bounce")).error

    _, row, more = (await cli("failed", "shop.mail.bounce", "--limit", 1)).text.splitlines()
    assert row.startswith(nested) and "in outer" in row and "RuntimeError: deep down" in row
    assert "--limit" in more and "--limit" in (await cli("list", "--limit", 4)).text
    assert "--limit" not in (await cli("list", "--limit", 5)).text


async def test_show_draws_a_bounded_tree_with_history_and_tracebacks(cli, db):
    many = batch([deliver(f"user-{n}") for n in range(30)], name="many")
    flaky = bounce("it broke").options(retries=1, backoff=0)
    [id] = await run_to_end(db, chain(many, flaky, name="outer").finally_(deliver("tidy")))

    shown = (await cli("show", id)).text
    assert "outer  failed" in shown and "30 completed, 1 failed" in shown
    assert "user-9" in shown and "user-10" not in shown and "and 20 more" in shown
    assert 'finally: shop.mail.deliver to="tidy" completed' in shown
    assert "raise RuntimeError(message)\nRuntimeError: it broke" in shown

    tree = (await cli("show", id, "--json")).json
    inner, failed = (member["id"] for member in tree["members"])
    assert [job["id"] for job in tree["failures"]] == [failed]
    assert tree["history"] and tree["callbacks"][0]["role"] == "finally"
    page = (await cli("show", inner, "--start", 28)).text
    assert 'to="user-28"' in page and 'to="user-27"' not in page and id in page
    assert "attempt 1" in (attempts := (await cli("show", failed)).text) and "attempt 2" in attempts


async def test_status_shows_queues_workers_and_what_nobody_serves(cli, db, ledger):
    async with Runtime(db, queues=["default"], shutdown_timeout=0) as runtime:
        running = await runtime.dispatch(hold(ledger.path))
        await runtime.dispatch(deliver().options(queue="mail"))
        await ledger.has("holding")
        assert "Paused" in (await cli("pause", "mail")).text
        shown, stats = (await cli("status")).text, (await cli("status", "--json")).json
        assert "Resumed" in (await cli("resume", "mail")).text
        assert "was not paused" in (await cli("resume", "mail")).text
        assert not (await runtime.stats()).queues["mail"].paused
    rows = [line.split() for line in shown.splitlines()]
    assert ["default", "0", "0", "0", "1"] in rows and ["shop.mail.deliver", "mail", "1"] in rows
    assert "mail (paused)" in shown and running.id in shown and "No worker" not in shown
    assert stats["queues"]["mail"]["paused"] and len(stats["workers"]) == 1
    assert "No worker is running" in (await cli("status")).text


@on_sqlite
async def test_status_watch_follows_changes_until_ctrl_c(start, db, client):
    watcher = start("status", "--watch", "--json", db=db)

    def pictures():
        return [json.loads(line) for line in watcher.output().split("\n")[:-1]]

    assert not (await until(pictures))[0]["queues"]
    await client.dispatch(deliver())
    await until(lambda: pictures()[-1]["queues"])
    watcher.press_ctrl_c()
    result = await watcher.result()
    assert (result.status, result.err) == (130, "")


async def test_users_text_stays_text_and_secrets_stay_hidden(cli, db, client):
    failing = bounce(NASTY, password="hunter2")
    plan = batch([failing], name=NASTY).options(tags=[NASTY])
    id, _ = await run_to_end(db, plan, failing)
    await client.dispatch(deliver().options(queue="[red]q[/]"))
    for command in (["list"], ["failed"], ["show", id], ["restart", id], ["cancel", id]):
        shown = (await cli(*command)).text
        assert AS_TEXT in shown and "hunter2" not in shown and not {"\x1b", "\x9b"} & set(shown)
    for command in (["list"], ["failed"], ["show", id]):
        shown = (await cli(*command, "--json")).text
        assert json.dumps(NASTY) in shown and "hunter2" not in shown and shown.isascii()
    assert "[red]q[/]" in (await cli("status")).text
    assert AS_TEXT in (await cli("stop", id)).error
    assert AS_TEXT in (await cli("purge", NASTY)).text


async def test_jobs_finds_members_and_groups_failures_and_a_key_is_an_id(cli, db, client):
    rows = [bounce(f"row {n}: hunter2 is wrong", password="hunter2") for n in range(3)]
    plan = batch([deliver("Ada@example.com"), *rows], allow_failures=True).options(tenant="acme")
    [id] = await run_to_end(db, plan)
    await client.dispatch(deliver("Bob").options(delay=7300), key="later")

    [found] = (await cli("jobs", "--search", "ada@", "--since", "1h", "--json")).json
    assert (found["state"], found["plan"]["id"]) == ("completed", id)
    assert (await cli("show", found["id"], "--json")).json["result"] == "Ada@example.com"
    assert len((await cli("jobs", "--tenant", "acme", "--name", "bounce", "--json")).json) == 3
    assert (await cli("jobs", "--plan", "later", "--state", "failed", "--json")).json == []
    [group] = (await cli("jobs", "--by-error", "--json")).json
    assert (group["count"], group["error"]) == (3, "RuntimeError: row #: ******** is wrong")
    assert len((await cli("jobs", "--error", group["error"], "--json")).json) == 3
    assert "waits for its time, in 2h" in (await cli("jobs", "--state", "scheduled")).text
    assert "its time, in 2h" in (await cli("show", "later")).text
    assert "did you mean 'failed'" in (await cli("jobs", "--state", "faild")).error
    assert (await cli("trends", "--json")).json[0]["failed"] == 3
    assert "shop.mail.deliver" in (await cli("trends", "--period", "week")).text
