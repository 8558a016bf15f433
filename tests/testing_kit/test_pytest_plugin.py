"""The fixture, in a user's own pytest run."""

import subprocess
import sys

import pytest

SUITE = """
import asyncio
import pytest
from asyncjobs import job

@job
async def double(n: int) -> int:
    return 2 * n

@job(retries=5, backoff=3600)
async def fails() -> None:
    raise ValueError

@job
async def hangs() -> None:
    await asyncio.Event().wait()

{mark}
async def test_leaves_work_behind(asyncjobs_runtime):
    await asyncjobs_runtime.dispatch_many([fails(), hangs()])
    assert await asyncjobs_runtime.run(double(2)) == 4

class TestInAClass:
    {mark}
    async def test_gets_a_fresh_store(self, asyncjobs_runtime):
        assert [each async for each in asyncjobs_runtime.find()] == []
"""


def run_pytest(folder, source, options):
    (folder / "test_user.py").write_text(source)
    if "no:asyncio" not in options:  # the fixture must be on the test's loop all the same
        options += " -o asyncio_default_fixture_loop_scope=session"
    unrelated = "-p no:hypothesispytest -p no:xdist -p no:cacheprovider"
    command = [sys.executable, "-m", "pytest", *f"-q -W error {unrelated} {options}".split()]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("mark", "options"),
    [
        ("@pytest.mark.anyio", ""),
        ("", "-p no:asyncio -o anyio_mode=auto"),
        ("@pytest.mark.asyncio", ""),
        ("", "-o asyncio_mode=auto"),
        ('@pytest.mark.asyncio(loop_scope="module")', "-p no:anyio"),
    ],
    ids=["anyio marker", "anyio auto", "asyncio strict", "asyncio auto", "asyncio module loop"],
)
def test_the_fixture_is_a_started_runtime(tmp_path, mark, options):
    output = run_pytest(tmp_path, SUITE.format(mark=mark), options)
    assert "2 passed" in output and "error" not in output, output


def test_without_an_async_plugin_other_tests_run_and_the_fixture_explains(tmp_path):
    source = "def test_plain(): pass\ndef test_sync(asyncjobs_runtime): pass"
    output = run_pytest(tmp_path, source, "-p no:anyio -p no:asyncio")
    assert "1 passed, 1 error" in output and "@pytest.mark.anyio" in output, output
