"""Rows that one version of a program stored, met by another, or by none."""

import asyncio
import subprocess
import sys
from datetime import date

import pytest

from asyncjobs import InvalidArguments, JobFailed, Runtime, job

from ..support.waiting import listed
from ..support.workers import ROOT
from .kinds import Cat

OLD = """
import dataclasses, datetime, sys
import asyncjobs
from asyncjobs import Runtime, job

@dataclasses.dataclass
class Report:
    day: datetime.date

@job(name="deploy.old_name")
def renamed(n: int): ...
@job(name="deploy.reordered")
def reordered(a: int, b: str): ...
@job(name="deploy.retyped")
def retyped(day: str): ...
@job(name="deploy.grown")
def grown(): ...
@job(name="deploy.shrunk")
def shrunk(n: int): ...
@job(name="deploy.removed")
def removed(): ...
@job(name="deploy.report")
def report() -> list[Report]: return [Report(datetime.date(2030, 1, 2))]
@job(name="deploy.count")
def count() -> str: return "hunter2"

db = sys.argv[1]
asyncjobs.run(report(), db=db, key="report")
asyncjobs.run(count(), db=db, key="count")
for call in [renamed(1), reordered(1, "b"), retyped("hunter2"), grown(), shrunk(1), removed()]:
    Runtime(db).dispatch_sync(call, key=call.job.fn.__name__)
"""


@job(name="deploy.new_name", aliases=["deploy.old_name"])
async def renamed(n: int) -> date:
    return date(2030, 1, n)


@job(name="deploy.reordered")
async def reordered(b: str, a: float, c: int = 3):
    return repr((a, b, c))


@job(name="deploy.retyped", retries=3)
async def retyped(day: date): ...


@job(name="deploy.grown", retries=3)
async def grown(size: int): ...


@job(name="deploy.shrunk", retries=3)
async def shrunk(): ...


@job(name="deploy.count")
async def count() -> int: ...


def python(*arguments, cwd=None):
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


async def test_aliases_run_unknown_names_wait_and_stale_arguments_fail_clearly(db):
    await asyncio.to_thread(python, "-c", OLD, db)
    async with Runtime(db) as runtime:
        await runtime.drain()

        async def result(key):
            return await (await runtime.get(key=key))

        assert await result("renamed") == date(2030, 1, 1)
        assert [each.key for each in await listed(runtime.find(name=renamed))] == ["renamed"]
        assert await result("reordered") == "(1.0, 'b', 3)"
        assert (await (await runtime.get(key="removed")).snapshot()).status == "pending"
        for key, parameter in [("retyped", "day"), ("grown", "size"), ("shrunk", "n")]:
            with pytest.raises(JobFailed, match=f"{key}: .*'{parameter}'.*has changed") as caught:
                await result(key)
            assert caught.value.snapshot.attempt == 1 and "hunter2" not in str(caught.value)

        # Without the job's code, a result is plain JSON. With other code, it may not fit.
        assert await result("report") == [{"day": "2030-01-02"}]
        with pytest.raises(InvalidArguments, match="no longer fits"):
            await result("count")


SCRIPT = """
import sys
from asyncjobs import Runtime, job

@job
def greet(name: str, unset=object(), formatter=lambda text: text): ...

print(greet.name, Runtime(sys.argv[-1]).dispatch_sync(greet("Ada"), key="once"))
"""


def test_a_script_names_its_jobs_as_an_import_would_and_finds_its_key_again(tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / "__init__.py").touch()
    (tmp_path / "shop" / "app.py").write_text(SCRIPT)
    (tmp_path / "alone.py").write_text(SCRIPT)
    ways = [["shop/app.py"], ["-m", "shop.app"], ["-c", "import shop.app"]]
    [printed] = {python(*way, "shop.db", cwd=tmp_path) for way in ways}
    assert printed.startswith("shop.app.greet ")
    assert python("alone.py", "alone.db", cwd=tmp_path).startswith("alone.greet ")


SENDER = """
import dataclasses, sys
from asyncjobs import Runtime
from tests.values.test_deploys import Cat, describe
from tests.values.kinds import Lion, Sku

@dataclasses.dataclass(frozen=True)
class Tiger(Cat): ...

class Unknown(str): ...

runtime = Runtime(sys.argv[1])
runtime.dispatch_sync(describe(Lion("Leo", True), {Sku("a"), "b", Unknown("c")}), key="known")
runtime.dispatch_sync(describe(Tiger("Jo"), set()), key="unknown")
"""


@job(name="deploy.describe")
async def describe(cat: Cat, words: set[str]):
    return [type(each).__name__ for each in (cat, *sorted(words))]


async def test_a_subclass_crosses_processes_and_an_unknown_record_is_not_taken_for_its_base(
    tmp_path,
):
    await asyncio.to_thread(python, "-c", SENDER, tmp_path / "db", cwd=ROOT)
    async with Runtime(tmp_path / "db") as runtime:
        assert await (await runtime.get(key="known")) == ["Lion", "Sku", "str", "str"]
        with pytest.raises(JobFailed, match="Tiger, a class that this process has not loaded"):
            await (await runtime.get(key="unknown"))
