import json

import pytest

from asyncjobs import batch
from asyncjobs.web import _streams, progress_events

from ..support.waiting import listed, reaches
from .jobs import broken, echo, hangs


def data(event):
    retry, line, *end = event.decode().split("\n")
    assert retry.startswith("retry: ") and end == ["", ""]
    return json.loads(line.removeprefix("data: "))


@pytest.fixture
def endless_streams(monkeypatch):
    monkeypatch.setattr(_streams, "_LIFETIME", 3600)


async def test_it_follows_work_to_its_end_and_tells_only_numbers(runtime, endless_streams):
    members = [echo("private"), broken("private"), hangs("private")]
    handle = await runtime.dispatch(batch(members, allow_failures=True, name="private"))
    await reaches(handle, progress=0.75)
    events = progress_events(handle)
    counts = {"total": 3, "pending": 0, "completed": 1, "failed": 1, "progress": 0.75}
    first = {"status": "running", "running": 1, "cancelled": 0, "final": False}
    assert data(await anext(events)) == counts | first
    await handle.cancel()
    last = {"status": "cancelled", "running": 0, "cancelled": 1, "final": True}
    assert data((await listed(events))[-1]) == counts | last
    assert [data(event) for event in await listed(progress_events(handle))] == [counts | last]


async def test_it_ends_by_itself_but_not_before_its_first_event(runtime, monkeypatch):
    monkeypatch.setattr(_streams, "_LIFETIME", 0)
    handle = await runtime.dispatch(echo().options(delay=3600))
    assert [data(event)["status"] for event in await listed(progress_events(handle))] == ["pending"]


async def test_it_ends_quietly_when_the_work_is_deleted(runtime, endless_streams):
    handle = await runtime.dispatch(echo().options(delay=3600))
    events = progress_events(handle)
    await anext(events)
    await handle.delete(force=True)
    assert await listed(events) == []


def test_an_id_instead_of_a_handle_is_refused_at_once():
    with pytest.raises(TypeError, match=r"await runtime\.get\(id\)"):
        progress_events("2a-09f1c3d5e7b24680")
