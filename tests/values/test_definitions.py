"""Defining jobs: names, and options that are refused where they are written."""

import re
from datetime import datetime, timedelta

import pytest

from asyncjobs import Call, InvalidPlan, Job, Runtime, chain, job


@job
async def double(n: int) -> int:
    """Twice as much."""
    return 2 * n


async def test_calling_a_job_runs_nothing_and_fn_is_the_plain_function():
    call = double(n=4)
    assert isinstance(double, Job) and isinstance(call, Call)
    assert (call.job, call.args, call.kwargs) == (double, (), {"n": 4})
    assert (double.name, double.__doc__) == (f"{__name__}.double", "Twice as much.")
    assert await double.fn(4) == 8
    with pytest.raises(TypeError, match=r"runtime\.dispatch"):
        await call


def test_two_functions_cannot_share_a_name_or_an_alias():
    for options in ({"name": double.name}, {"aliases": [double.name]}):
        with pytest.raises(InvalidPlan, match="both claim the job name"):
            job(**options)(test_two_functions_cannot_share_a_name_or_an_alias)


def test_what_a_worker_could_not_tell_from_its_like_needs_a_name():
    class Mailer:
        def send(self): ...

    for function in (lambda: None, Mailer().send):
        with pytest.raises(TypeError, match="no name that is its alone"):
            job(function)
    assert job(name="definitions.send")(Mailer().send)().name == "definitions.send"


def test_what_is_no_plain_function_is_refused():
    def generator():
        yield

    with pytest.raises(TypeError, match=r"write @job\(name=\.\.\.\)"):
        job("a name")
    with pytest.raises(TypeError, match="yields; to fan out"):
        job(generator)
    with pytest.raises(TypeError, match="plain `def` at module level"):
        job(process=True)(double.fn)


def in_memory(**options):
    return Runtime(":memory:", **options)


@pytest.mark.parametrize(
    ("where", "options", "expected"),
    [
        (job, {"retrys": 3}, "did you mean 'retries'?"),
        (job, {"max_retries": 3}, "did you mean 'retries'?"),
        (job, {"retries": -1}, "retries must be from 0"),
        (job, {"retries": True}, "retries must be a whole number"),
        (job, {"priority": 2**40}, "priority must be from"),
        (job, {"timeout": 0}, "timeout must be above 0"),
        (job, {"timeout": "5s"}, "timeout takes seconds or a timedelta"),
        (job, {"timeout": float("nan")}, "timeout must be above 0"),
        (job, {"backoff": []}, "backoff needs at least one duration"),
        (job, {"backoff": [1, timedelta(-1)]}, "backoff must be 0 or more"),
        (job, {"retry_on": OSError()}, "retry_on takes exception classes"),
        (job, {"name": ""}, "name must be 1 to 255 characters"),
        (job, {"name": "a\x00"}, "without NUL"),
        (job, {"aliases": 3}, "aliases must be a string"),
        (job, {"queue": "a\tb"}, "queue must be printable"),
        (job, {"process": "yes"}, "write process=True"),
        (job, {"limit": 3}, "write limit=Limit(5)"),
        (job, {"middleware": 3}, "middleware takes"),
        (double(1).options, {"dealy": 3}, "did you mean 'delay'?"),
        (double(1).options, {"tag": "a"}, "did you mean 'tags'?"),
        (double(1).options, {"at": datetime(2030, 1, 1)}, "at is a naive datetime"),
        (double(1).options, {"expires": datetime(2030, 1, 1)}, "expires is a naive datetime"),
        (double(1).options, {"delay": float("inf")}, "at most 100 years"),
        (
            double(1).options,
            {"unique": True},
            "unique is an option of a job, not of options(): write @job",
        ),
        (job, {"delay": 1}, "write plan.options(delay=...)"),
        (chain().options, {"retries": 1}, "retries is an option of a call"),
        (in_memory, {"concurency": 1}, "Runtime has no option 'concurency'; did you mean"),
        (in_memory, {"concurrency": 0}, "concurrency must be from 1"),
        (in_memory, {"durability": "ful"}, "did you mean 'full'?"),
        (in_memory, {"queues": []}, "queues is empty"),
        (in_memory, {"queues": {"a": 0}}, "the concurrency of 'a'"),
        (in_memory, {"work": "no"}, "write work=True"),
        (in_memory, {"keep": -1}, "keep must be 0 or more"),
    ],
)
def test_a_wrong_option_is_refused_where_it_is_written(where, options, expected):
    with pytest.raises((TypeError, ValueError), match=re.escape(expected)):
        where(**options)


def test_options_returns_a_copy():
    plain = double(1)
    assert plain.options(delay=60) == plain.options(delay=timedelta(minutes=1)) != plain
    assert plain == double(1) == plain.options(delay=60).options(delay=None)
