"""Opening a file: new, shared with the application, or not usable."""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from asyncjobs import Runtime, StoreError

from ..crashes.tools import echo, sql
from ..support.system import WINDOWS

# The warm-up imports everything while the process can still read the installation.
AS_NOBODY = """
import json, os, sys, asyncjobs
asyncjobs.run(asyncjobs.batch([]))
if os.geteuid() == 0:
    os.setgid(65534), os.setuid(65534)
for path in sys.argv[1:]:
    try:
        print(json.dumps(asyncjobs.run(asyncjobs.batch([]), db=path)))
    except asyncjobs.StoreError as error:
        print(json.dumps(str(error)))
"""

ON_THE_WORD = """
import sys, asyncjobs
asyncjobs.run(asyncjobs.batch([]))
@asyncjobs.job(name="one")
async def one() -> int:
    return 1
print("ready", flush=True)
for path in sys.stdin:
    print(asyncjobs.run(one(), db=path.strip()), flush=True)
"""


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


async def run_one(path):
    async with Runtime(path) as runtime:
        return await runtime.run(echo(1))


def test_eight_processes_open_a_new_file_at_once(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with contextlib.ExitStack() as stack:
        command = [sys.executable, "-c", ON_THE_WORD]
        processes = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(8)]
        assert [each.stdout.readline() for each in processes] == ["ready\n"] * 8
        for round in range(3):
            for each in processes:
                each.stdin.write(f"{tmp_path}/{round}.db\n")
            assert [each.stdout.readline() for each in processes] == ["1\n"] * 8
            assert sql(tmp_path / f"{round}.db", "SELECT count(*) FROM asyncjobs_nodes") == ["8"]
    assert not list(tmp_path.glob("*-asyncjobs"))


async def test_the_file_may_be_the_applications_own(path):
    sql(path, "CREATE TABLE nodes AS SELECT 'mine' AS name")
    sql(path, "PRAGMA user_version = 41")
    assert await run_one(path) == 1
    sql(path, "ANALYZE")
    assert await run_one(path) == 1
    assert sql(path, "SELECT tbl FROM sqlite_stat1") == ["nodes"]
    assert sql(path, "PRAGMA user_version") == ["41"]
    assert sql(path, "SELECT name FROM nodes") == ["mine"]
    others = sql(path, "SELECT name FROM sqlite_master WHERE name NOT LIKE '%asyncjobs_%'")
    assert [name for name in others if name != "sqlite_stat4"] == ["nodes", "sqlite_stat1"]
    assert os.listdir(path.parent) == ["jobs.db"]


async def test_two_names_for_one_file_share_the_side_files(path, tmp_path):
    (tmp_path / "alias.db").symlink_to(path)
    async with Runtime(tmp_path / "alias.db"), Runtime(path) as runtime:
        assert len((await runtime.stats()).workers) == 2
        assert [each.name for each in tmp_path.glob("*-asyncjobs")] == ["jobs.db-asyncjobs"]


async def test_what_cannot_be_used_is_refused_clearly_and_left_untouched(path, tmp_path):
    await run_one(path)
    sql(path, "UPDATE asyncjobs_meta SET value = value + 1 WHERE name = 'version'")
    (tmp_path / "notes.txt").write_text("not a database\n" * 100)
    (tmp_path / "short.txt").write_text("hi\n")
    (tmp_path / "byte.txt").write_text("\n")
    (tmp_path / "pipe").write_text("|") if WINDOWS else os.mkfifo(tmp_path / "pipe")
    before = contents(tmp_path)
    for name, words in {
        "jobs.db": "newer asyncjobs.*upgrade",
        "notes.txt": "not a database; check the path",
        "short.txt": "not a database",
        "byte.txt": "not a database",
        "pipe": "not a database",
        ".": "it is a folder",
        "typo/jobs.db": "there is no folder",
        "x" * 300: "too long",
        "a\0b": "null (byte|character)",
    }.items():
        with pytest.raises(StoreError, match=words):
            await run_one(tmp_path / name)
    assert contents(tmp_path) == before


def test_a_path_that_cannot_be_written_is_refused_and_left_untouched():
    with tempfile.TemporaryDirectory() as name:  # pytest's own folder is closed to other users
        top = Path(name)
        paths = [top / each for each in ("open/jobs.db", "closed/jobs.db", "closed/new.db")]
        paths.append(top / "hidden/deeper/jobs.db")
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
        for path, mode in zip(paths, (0o444, 0o666), strict=False):
            asyncio.run(run_one(path))
            path.chmod(mode)
        before = contents(top)
        for folder, mode in {".": 0o755, "open": 0o777, "closed": 0o555, "hidden": 0}.items():
            (top / folder).chmod(mode)
        said = subprocess.check_output([sys.executable, "-c", AS_NOBODY, *paths], text=True)
        (top / "hidden").chmod(0o755)
        assert contents(top) == before
    *unwritable, hidden = map(json.loads, said.splitlines())
    assert ["it is not writable; check" in error for error in unwritable] == [True] * 3
    assert "Permission denied; check" in hidden
