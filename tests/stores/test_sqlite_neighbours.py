"""The folder beside the file, through which processes wake each other."""

import asyncio
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from asyncjobs import Runtime
from asyncjobs._stores.base import WORK
from asyncjobs._stores.sqlite.neighbours import Doorbell, Folder

from ..crashes.tools import echo
from ..support.waiting import until


@pytest.mark.parametrize("leaves_at_once", [False, True])
async def test_a_newcomer_hears_of_what_was_rung_before_its_hello_was_read(path, leaves_at_once):
    path.touch()
    heard = []
    resident = Doorbell(Folder(path), lambda hints: None)
    newcomer = Doorbell(Folder(path), heard.append)
    resident.ring(WORK)
    if leaves_at_once:
        resident.close()
    await until(lambda: any(hints & WORK for hints in heard))
    for doorbell in [newcomer] if leaves_at_once else [newcomer, resident]:
        doorbell.close()
    assert os.listdir(path.parent) == ["jobs.db"]


async def test_a_hello_to_a_full_pipe_is_made_up_for(path):
    path.touch()
    heard = []
    frozen, busy = (Doorbell(Folder(path), lambda hints: None) for _ in range(2))
    await asyncio.sleep(0.01)
    for _ in range(70_000):
        busy.ring(WORK)
    busy.close()
    newcomer = Doorbell(Folder(path), heard.append)
    await until(lambda: heard)
    frozen.close()
    newcomer.close()


def test_neighbours_that_come_and_go_do_not_take_the_folder_from_each_other(path):
    path.touch()
    folder = Folder(path)

    def come_and_go(name):
        for _ in range(300):
            os.close(folder.create(name, lambda draft: os.open(draft, os.O_CREAT | os.O_RDWR)))
            assert (folder.path / name).exists()
            folder.remove(name)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(come_and_go, "abc"))
    assert not folder.path.exists()


async def test_side_files_get_the_databases_permissions_and_stale_ones_are_removed(path):
    path.touch()
    path.chmod(0o660)
    folder = Folder(path).path
    folder.mkdir()
    os.mkfifo(folder / "dead.pipe")
    async with Runtime(path) as runtime:
        assert await runtime.run(echo(1)) == 1
        assert [stat.S_IMODE(each.stat().st_mode) for each in folder.iterdir()] == [0o660] * 2
    assert not folder.exists()
