from datetime import UTC, datetime, timedelta

import pytest

from asyncjobs import Runtime, batch, chain
from asyncjobs._client import lookup
from asyncjobs._queries import jobs

from ..support.waiting import listed, reaches
from .jobs import broken, echo, hangs, one_at_a_time, returns_a_hanging_job


@pytest.fixture(params=["from an index", "by scanning"])
def short_steps(request, monkeypatch):
    monkeypatch.setattr(lookup, "_FIRST_WIDTH", 3)
    monkeypatch.setattr(lookup, "_WIDEST", 3)
    monkeypatch.setattr(jobs, "_LEAST_CANDIDATES", 2)
    if request.param == "by scanning":
        monkeypatch.setattr(jobs, "_FEW", 1)


async def values(runtime, *filters, **more):
    return [job.args["value"] async for job in runtime.find_jobs(*filters, **more)]


async def test_every_job_is_in_one_state_wherever_it_is(runtime, short_steps):
    await runtime.pause("idle")
    members = [
        echo("ready").options(queue="idle"),
        echo("scheduled").options(delay=600),
        broken("retrying").options(retries=1, backoff=600),
        batch([one_at_a_time()] * 2),
        chain(echo("completed"), returns_a_hanging_job(), echo("upcoming")),
        chain(broken("failed"), echo("cancelled")).then(echo("never called")),
    ]
    handle = await runtime.dispatch(batch(members, allow_failures=True))
    await reaches(handle, running=2, failed=1)
    await runtime.run(chain())

    found = {state: await listed(runtime.find_jobs(state)) for state in jobs.STATES}
    for state in "ready", "scheduled", "retrying", "completed", "upcoming", "failed", "cancelled":
        assert [[*job.args.values()] for job in found[state]] == [[state]]
    names = {state: [job.name for job in found[state]] for state in found}
    assert names["running"] == [hangs.name, one_at_a_time.name]
    assert names["blocked"] == [one_at_a_time.name]
    assert names["continuing"] == [returns_a_hanging_job.name]
    everything = [job.id async for job in runtime.find_jobs()]
    assert sorted(everything) == sorted(job.id for each in found.values() for job in each)
    assert [job.id async for job in runtime.find_jobs(before=everything[2])] == everything[3:]
    assert await values(runtime, ["ready", "scheduled"]) == ["scheduled", "ready"]
    assert await values(runtime, "ready", queue="idle") == ["ready"]
    assert await values(runtime, "ready", queue="idl") == []


async def test_filters_reach_members_that_have_not_been_reached(client, short_steps):
    plan = chain(echo(1), batch([echo(2), echo(3).options(queue="mail")]))
    await client.dispatch(plan.options(tags=["vip"], tenant="acme"))
    await client.dispatch_many([chain(echo(4), echo(5)), broken()])
    assert await values(client, tag="vip") == await values(client, tenant="acme") == [3, 2, 1]
    assert await values(client, queue="mail") == [3]
    for name in echo, echo.name, "ECHO ", "jobs.echo":
        assert await values(client, name=name) == [5, 4, 3, 2, 1]
    assert await values(client, name="cho") == await values(client, name="%") == []


async def test_text_is_found_in_arguments_in_any_case_unless_it_is_masked(client):
    texts = ["Ada@Example.com", "Жанна Éclair", 'say "hi" \\ now', "100%_", "x" * 9000 + " far"]
    given = [*texts, {"deep": [{"id": 40417}]}, {"password": "hunter2"}, "db://me:hunter2@host"]
    await client.dispatch(batch(list(map(echo, given))))
    searches = [" ada@EXAMPLE ", "жаННА é", '"hi" \\', "%_", "x far", "40417"]
    for text, value in zip(searches, given, strict=False):
        assert await values(client, search=text) == [value]
    for text in "hunter2", "me:h", "***", "value", "a_a":
        assert await values(client, search=text) == []


async def test_times_bound_a_jobs_last_change(db, clock):
    async with Runtime(db, clock=clock) as runtime:
        await runtime.dispatch_many([echo("old"), echo("late").options(delay=7000)])
        await clock.advance(0)
        await clock.advance(7200)
        assert await values(runtime, since=timedelta(hours=1)) == ["late"]
        assert await values(runtime, until=3600) == ["old"]
        assert await values(runtime, since=datetime(2000, 1, 1, tzinfo=UTC)) == ["late", "old"]
        with pytest.raises(ValueError, match="naive"):
            await values(runtime, since=datetime(2000, 1, 1))
        with pytest.raises(ValueError, match="did you mean 'scheduled'"):
            await values(runtime, "schedule")
