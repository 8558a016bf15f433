import pytest

from asyncjobs import Runtime, batch

from . import waiting


async def test_a_wait_that_misses_its_deadline_shows_what_it_saw(monkeypatch):
    monkeypatch.setattr(waiting, "DEADLINE", 0.05)
    arrived = ["first"]
    with pytest.raises(AssertionError, match=r"(?s)len\(arrived\) == 2.*'arrived': \['first'\]"):
        await waiting.until(lambda: len(arrived) == 2)
    async with Runtime(":memory:", work=False) as client:
        handle = await client.dispatch(batch([], name="tomorrow").options(delay=86400))
        with pytest.raises(AssertionError, match="name='tomorrow'"):
            await waiting.result(handle)
