from asyncjobs import batch, chain
from asyncjobs._admin.outline import outline
from asyncjobs._queries.loading import Loader

from ..support.waiting import listed, reaches
from .jobs import broken, echo, fans_out, hangs
from .support import visiting


async def test_it_holds_members_callbacks_and_returned_plans(runtime):
    plan = chain(echo("first"), fans_out(12)).then(echo("then")).finally_(echo("finally"))
    handle = await runtime.dispatch(plan)
    await handle
    found = await outline(handle)

    assert [(c.role, c.snapshot.args["value"]) for c in found.callbacks] == [
        ("then", "then"),
        ("finally", "finally"),
    ]
    [returned] = found.members[1].members
    assert [each.snapshot.args["value"] for each in returned.members] == list(range(10))
    assert (returned.more, found.more, found.is_whole, found.actions) == (2, 0, False, ("delete",))

    page = await outline(await runtime.get(returned.snapshot.id), start=7, limit=3)
    assert [each.snapshot.args["value"] for each in page.members] == [7, 8, 9]
    assert (page.start, page.more) == (7, 2)
    assert [above.name for above in page.ancestors] == ["chain", fans_out.name]


async def test_it_finds_failed_and_running_jobs_beyond_the_page(runtime):
    members = [*map(echo, range(20)), broken("late"), hangs()]
    handle = await runtime.dispatch(batch(members, allow_failures=True))
    await reaches(handle, completed=20, failed=1, running=1)
    found = await outline(handle, limit=5)
    assert [job.error.message for job in found.failures] == ["late"]
    assert [job.name for job in found.running] == [hangs.name]


async def test_it_finds_a_members_failures_behind_those_of_others(runtime):
    halves = [batch([broken(half)] * 12, allow_failures=True) for half in ("first", "second")]
    handle = await runtime.dispatch(batch(halves))
    await handle
    _, second = await listed(handle.members())
    assert [job.error.message for job in (await outline(second)).failures] == ["second"] * 10


async def test_no_page_reads_more_as_work_grows(local_runtime, monkeypatch):
    loaded, adopt = [], Loader.adopt

    def counting(self, rows):
        nodes = adopt(self, rows)
        loaded.extend(nodes if type(self) is Loader else ())
        return nodes

    async def cost(size):
        await local_runtime.dispatch_many([echo(number) for number in range(size)])
        returned = await local_runtime.dispatch(fans_out(size))
        nested = await local_runtime.dispatch(batch([fans_out(12) for _ in range(size)]))
        await local_runtime.drain()
        loaded.clear()
        for path in "", "work", "jobs", f"work/{returned.id}", f"work/{nested.id}":
            assert (await site.get(path)).status_code == 200
        return len(loaded)

    monkeypatch.setattr(Loader, "adopt", counting)
    async with visiting(local_runtime) as site:
        assert 0 < await cost(260) == await cost(520)
