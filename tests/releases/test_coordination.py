from pathlib import Path

import pytest

from asyncjobs import Runtime
from asyncjobs.testing import Clock

from ..support.waiting import listed, result
from . import coordination as work
from .files import restore

STORES = sorted(Path(__file__).parent.glob("*/coordination.sqlite"))


@pytest.fixture(params=["sqlite", "postgres"])
def stored(request, file):
    return restore(request, file, file.with_suffix(".sql"))


def test_there_is_a_store_to_open():
    assert STORES


@pytest.mark.parametrize("file", STORES, ids=lambda file: file.parent.name)
async def test_every_kind_and_control_goes_on_from_a_released_store(stored, monkeypatch):
    monkeypatch.setattr(work, "world", {"is_mended": True, "ran": []})
    clock = Clock(work.START + work.HOUR / 2)
    async with Runtime(stored, keep=None, clock=clock, carry=[work.request_id]) as runtime:
        handles = {key: await runtime.dispatch(plan, key=key) for key, plan in work.PLANS.items()}
        await clock.advance(0)
        assert work.world["ran"] == []

        await handles["order"].send(work.approval, work.Decision("ada"))
        await handles["early"].send(work.number, 8, key="webhook")
        for key in ("undone", "first"):
            await handles[key].restart()
            await clock.advance(0)
        assert work.world["ran"] == ["fragile undo", "a", "b", "fragile", "fragile first", "second"]

        await clock.advance(work.HOUR * 1.25)
        expected = {
            "order": (True, "ada"),
            "early": 7,
            "race": "timer",
            "loop": 12,
            "collected": [(1, 2), (2, 2)],
            "costly": ["r-1", "r-1"],
            "snoozing": "awake",
        }
        assert {key: await result(handles[key]) for key in expected} == expected
        assert (await handles["tidy"].snapshot()).status == "cancelled"
        assert (await handles["costly"].snapshot()).tenant == "acme"
        output = [entry.value async for entry in handles["undone"].output()]
        assert output == ["a", "b", "undo a", "fragile undo", "a", "b", "fragile"]
        [debounced] = await listed(runtime.find(name=work.debounced))
        assert await result(await runtime.get(debounced.id)) == "new"
    assert sorted(work.world["ran"][6:]) == ["tick", "tidied", "timer"]
