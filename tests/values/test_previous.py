"""PREVIOUS, where one job's annotation meets another's."""

from collections import deque
from collections.abc import Sequence, Set
from pathlib import Path
from typing import Annotated, Any

import pytest

from asyncjobs import PREVIOUS, Failure, JobFailed, batch, chain, job

from .kinds import Cat, Lion, Pair, echo_of

TOM, LEO = Cat("Tom"), Lion("Leo", mane=True)
received = {}

cat, lion, number = echo_of(Cat, "cat"), echo_of(Lion, "lion"), echo_of(int, "number")
paths, plain = echo_of(list[Path], "paths"), echo_of(dict, "plain")


@job
async def broken() -> Cat:
    raise OSError("no cat")


def taking(annotation):
    async def take(value):
        received[str(annotation)] = value

    take.__annotations__ = {"value": annotation}
    return job(name=f"{__name__}.take {annotation}")(take)(PREVIOUS)


async def received_as(runtime, plan, annotation):
    await runtime.run(chain(plan, taking(annotation)))
    return received.pop(str(annotation))


async def test_a_result_stays_as_it_was_where_the_parameter_allows_that(runtime):
    for loose in (Any, list, Sequence[object], list[str | Path]):
        assert await received_as(runtime, paths([Path("a")]), loose) == [Path("a")]
    assert await received_as(runtime, lion(LEO), Cat) == LEO


async def test_a_result_is_rebuilt_as_a_parameter_of_another_type_says(runtime):
    assert await received_as(runtime, paths([Path("a")]), list[str]) == ["a"]
    assert await received_as(runtime, plain({"name": "Tom"}), Cat) == TOM
    either = echo_of(Sequence[Cat], "either")
    assert await received_as(runtime, either((LEO,)), list[Cat]) == [Cat("Leo")]


async def test_a_batch_arrives_as_the_collection_that_the_parameter_names(runtime):
    cats = batch([cat(TOM), lion(LEO)])
    for annotation, expected in [
        (list, [TOM, LEO]),
        (Sequence[Cat] | None, [TOM, LEO]),
        (Annotated[tuple[Cat, ...], "cats"], (TOM, LEO)),
        (Set[Cat], {TOM, LEO}),
        (deque[Cat], deque([TOM, LEO])),
    ]:
        assert await received_as(runtime, cats, annotation) == expected
    pair = await received_as(runtime, batch((cat(TOM), number(2))), Pair)
    assert (pair.cat, pair.count) == (TOM, 2)
    assert await received_as(runtime, batch((cat(TOM), batch([]))), Any) == (TOM, [])


async def test_allowed_failures_arrive_among_the_results(runtime):
    tolerant = batch([cat(TOM), broken()], allow_failures=True)
    [[first, failure]] = await received_as(runtime, batch([tolerant]), list[list[Cat | Failure]])
    assert first == TOM and not failure
    assert (failure.type, failure.message) == ("OSError", "no cat")
    assert "in broken" in failure.traceback

    passed_on = echo_of(list[Cat | Failure], "passed_on")
    first, failure = await runtime.run(chain(tolerant, passed_on(PREVIOUS)))
    assert (first, type(failure), failure.message) == (TOM, Failure, "no cat")


async def test_a_result_that_does_not_fit_fails_the_job_that_takes_it(runtime):
    for plan, annotation in [
        (cat(TOM), int),
        (batch([number(1)]), int),
        (batch([number(1)]), dict[int, int]),
        (batch([number(1)]), list[Cat]),
        (batch([number(1)]), tuple[int, int]),
        (batch([plain({})]), set[dict]),
    ]:
        with pytest.raises(JobFailed, match="PREVIOUS does not fit the parameter 'value'"):
            await runtime.run(chain(plan, taking(annotation).options(retries=3, backoff=3600)))
