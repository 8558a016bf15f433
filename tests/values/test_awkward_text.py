import pickle
from pathlib import Path

import pytest

from asyncjobs import PREVIOUS, JobFailed, batch, chain, job

AWKWARD = "a\x00b\ud800\x1b[31m"
NOT_UTF_8 = Path("caf\udce9.txt")  # as `os.fsdecode` gives it


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError("no text")


class Delegating(Exception):
    def __getattr__(self, name):
        raise KeyError(name)


ERRORS = {
    "awkward": lambda: ValueError(AWKWARD),
    "unprintable": Unprintable,
    "delegating": lambda: Delegating("still said"),
    "huge": lambda: ValueError("x" * 10**7),
}


@job
async def text() -> str:
    return AWKWARD


@job
async def files() -> dict[str, list[Path]]:
    return {AWKWARD: [NOT_UTF_8]}


@job
async def length(value: str) -> int:
    return len(value)


@job
async def raising(case: str):
    raise ERRORS[case]()


async def test_nul_and_lone_surrogates_in_a_result_are_stored_as_they_are(runtime):
    plan = batch([text(), files(), chain(text(), length(PREVIOUS))])
    assert await runtime.run(plan) == [AWKWARD, {AWKWARD: [NOT_UTF_8]}, len(AWKWARD)]


async def test_any_error_is_recorded_and_the_jobs_beside_it_complete(runtime):
    plan = batch([*map(raising, ERRORS), length("abc")], allow_failures=True)
    awkward, unprintable, delegating, huge, neighbour = await runtime.run(plan)
    assert awkward.message == "a\\x00b\\ud800\x1b[31m"
    assert (unprintable.type, unprintable.message) == ("Unprintable", "<exception str() failed>")
    assert (delegating.type, delegating.message) == ("Delegating", "still said")
    assert all("in raising" in each.traceback for each in (awkward, unprintable, delegating))
    assert len(huge.message) + len(huge.traceback) < 50_000
    assert neighbour == 3


async def test_job_failed_prints_the_job_and_its_traceback_as_plain_text(runtime):
    with pytest.raises(JobFailed) as caught:
        await runtime.run(chain(length("a"), batch([raising("awkward")])))
    printed = str(caught.value)
    assert printed.startswith(f"{raising.name} failed: ValueError: a\\x00b\\ud800\\x1b[31m\n")
    assert "raise ERRORS[case]()" in printed and "\x1b" not in printed
    assert pickle.loads(pickle.dumps(caught.value)).snapshot == caught.value.snapshot
