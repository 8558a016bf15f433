import os
import re

import pytest

from asyncjobs import Runtime

from ..crashes.tools import sql
from ..support.scripts import Script, finished
from ..support.waiting import listed, until
from ..support.workers import ROOT

EXAMPLE = ROOT / "examples/process_files.py"

pytestmark = pytest.mark.parametrize("anyio_backend", ["asyncio"])


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


def copies(scratch):
    return list(scratch.iterdir())


async def test_it_copes_with_whatever_a_folder_holds(tmp_path, scratch):
    folder = tmp_path / "files"
    (folder / "deeper").mkdir(parents=True)
    (folder / "deeper/plain.txt").write_text("alpha bête\nalpha be\u0302te alpha")
    (folder / "empty").touch()
    (folder / "binary").write_bytes(b"\x00\xff\xfe\x80" * 25)
    (folder / os.fsdecode(b"caf\xe9 \x1b[2J\n")).write_bytes(b"gr\xfcn alpha\r\n")
    (folder / "dangling\x1b[2J").symlink_to("nowhere")
    (folder / "loop").symlink_to(folder)
    (folder / "unreadable").symlink_to("/proc/self/mem")  # also for root
    os.mkfifo(folder / "pipe")

    script = await finished(EXAMPLE, folder, env={"TMPDIR": str(scratch)})
    assert (script.status, script.err) == (0, "") and "\x1b" not in script.out
    assert script.out.splitlines()[1:5] == [
        "Files:      4 processed, 3 skipped",
        "Lines:      2",
        "Words:      5 of four letters or more",
        "Commonest:  alpha, bête",
    ]
    assert "Bytes:      142, " in script.out and "Not UTF-8:  2 of the files" in script.out
    assert all(name in script.out for name in ("dangling", "pipe", "unreadable"))
    assert not copies(scratch)


async def test_it_runs_on_the_folder_that_holds_its_database(tmp_path, scratch):
    """Its jobs open and close the store's own files, while other runtimes come and go."""
    (folder := tmp_path / "files").mkdir()
    for number in range(20):
        (folder / f"{number}.txt").write_text("alpha\n")
    db = str(folder / "jobs.db")

    async def plans():
        async with Runtime(db, work=False) as client:
            return await listed(client.find())

    async def has_ended():
        await plans()
        return script.process.poll() is not None

    await plans()
    with Script(EXAMPLE, folder, "--db", db, env={"TMPDIR": str(scratch)}) as script:
        await until(has_ended)
        assert (await script.end(), script.err) == (0, "")
    assert re.search(r" 2[1-3] processed", script.out) and "Commonest:  alpha" in script.out
    [stored] = await plans()
    assert stored.status == "completed" and stored.completed >= 21 * 5
    assert sql(db, "PRAGMA integrity_check") == ["ok"] and not copies(scratch)


async def test_an_empty_folder_is_fine_and_a_missing_one_is_named(tmp_path):
    empty, missing = await finished(EXAMPLE, tmp_path), await finished(EXAMPLE, tmp_path / "typo")
    assert empty.status == 0 and "0 processed" in empty.out
    assert missing.status == 2 and "typo' is not a folder" in missing.err


async def test_by_default_it_shows_progress_through_hundreds_of_files(scratch):
    script = await finished(EXAMPLE, terminal=True, env={"TMPDIR": str(scratch)})
    assert script.status == 0 and re.search(r" \d{3} processed, 0 skipped", script.out)
    assert b"running" in script.drawn and b"100%" in script.drawn and not copies(scratch)


async def test_ctrl_c_midway_leaves_no_temporary_file(scratch):
    with Script(EXAMPLE, env={"TMPDIR": str(scratch)}) as script:
        seen = set()
        await until(lambda: seen.update(copies(scratch)) or len(seen) > 20)
        script.press_ctrl_c()
        assert (await script.end(), script.err) == (130, "Interrupted.\n")
    assert "processed" not in script.out and not copies(scratch)
