from pathlib import Path

import pytest

from asyncjobs import Runtime

from ..support.waiting import listed
from . import work
from .files import restore

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/jobs.sqlite"))


@pytest.fixture(params=["sqlite", "postgres"])
def stored(request, release):
    return restore(request, release / "jobs.sqlite", release / "postgres.sql")


def test_there_is_a_release_to_open():
    assert RELEASES


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
async def test_a_released_database_opens_whole_and_its_work_goes_on(stored, monkeypatch):
    monkeypatch.setattr(work, "world", {"is_mended": True, "ran": []})
    async with Runtime(stored, keep=None) as runtime:
        plans = work.FINISHED | work.WAITING
        # Dispatching again with the key gives the stored work, if the plans still compare equal.
        handles = {key: await runtime.dispatch(plan, key=key) for key, plan in plans.items()}
        assert len(await listed(runtime.find())) == len(plans)
        assert [plan.key for plan in await listed(runtime.find(tag="invoices"))] == ["completed"]
        assert [schedule.name for schedule in (await runtime.stats()).schedules] == ["leap day"]

        [failure] = await listed(handles["failed"].failures())
        assert (failure.attempt, str(failure.error)) == (2, "ValueError: not yet")
        steps = [(entry.name, entry.status) for entry in await handles["stopped"].history()]
        assert steps == [("first", "completed"), ("second", "failed"), ("second", "failed")]

        for key in ("failed", "flawed", "fanned out", "stopped"):
            await handles[key].restart()
        await runtime.drain()
        waiting = [await handles[key].snapshot() for key in ("delayed", "paused", "cancelling")]
        assert [each.status for each in waiting] == ["pending", "pending", "cancelled"]

        expected = {
            "completed": work.INVOICE,
            "failed": 11,
            "flawed": (4, 8),
            "fanned out": [100, 101, 7],
            "stopped": 14,
            "pending": 9,
            "gated": [1, 2],
            "large": 10_000,
        }
        assert {key: await handles[key] for key in expected} == expected
    only_what_was_left = ["0 0", "10 1", "13 1", "4 4", "8 1", "8 8", "9 50"]
    assert sorted(work.world["ran"]) == [f"add {each}" for each in only_what_was_left]
