"""Batches are nested task groups. A cancel travels down them, and a shield stops it."""

import pytest

from asyncjobs import batch, chain

from ..support.waiting import ended
from .jobs import events, fence, gates, happens, note, one_store, wait_at

pytestmark = one_store

SHAPES = {
    "a job": lambda job: job,
    "a chain": lambda job: chain(job),
    "a batch": lambda job: batch([job]),
    "a batch in a chain": lambda job: chain(batch([job])),
    "a batch in a chain in a batch": lambda job: batch([chain(batch([job]))]),
}
shapes = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


@shapes
async def test_a_cancel_reaches_down_through_each_group_and_not_sideways(runtime, shape):
    branches = [shape(wait_at(name)) for name in "ab"]
    handle = await runtime.dispatch(batch(branches, allow_failures=True))
    await happens("a began", "b began")
    first = await anext(handle.members())
    await first.cancel()
    assert (await ended(first)).status == "cancelled"
    assert events[2:] == ["a cancelled"]
    await handle.cancel()
    assert (await ended(handle)).status == "cancelled"
    assert events[3:] == ["b cancelled"]


@shapes
async def test_only_its_shield_spares_a_finally_in_a_cancelled_group(runtime, shape):
    tidied = note("work").finally_(shape(wait_at("tidy")))
    handle = await runtime.dispatch(batch([tidied, wait_at("sibling")]))
    await happens("tidy began", "sibling began")
    await handle.cancel()
    await happens("sibling cancelled")
    await fence(runtime)
    gates["tidy"].set()
    assert (await ended(handle)).status == "cancelled"
    # One that was interrupted would be run again, and so would begin twice.
    assert [each for each in events if "tidy" in each] == ["tidy began", "tidy ended"]
