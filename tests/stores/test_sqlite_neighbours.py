"""The folder beside the file, and the hints through which processes wake each other."""

import gc
import os
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from asyncjobs import Runtime
from asyncjobs._base import system
from asyncjobs._stores.base import ENDINGS, WORK, Store
from asyncjobs._stores.sqlite.folder import Folder
from asyncjobs._stores.sqlite.hints import Hints

from ..crashes.tools import echo, sql
from ..support.system import WINDOWS, open_descriptors
from ..support.waiting import until
from .opening import opened


def hints_for(path, on_hints=lambda hints: None):
    path.touch()
    return Hints(Folder(path), on_hints, lambda reaches_all: None)


@pytest.mark.parametrize("leaves_at_once", [False, True])
async def test_a_newcomer_hears_of_what_was_sent_before_it_was_noticed(path, leaves_at_once):
    heard = []
    resident, newcomer = hints_for(path), hints_for(path, heard.append)
    resident.send(WORK)
    if leaves_at_once:
        resident.close()
    await until(lambda: any(hints & WORK for hints in heard))
    for each in [newcomer] if leaves_at_once else [newcomer, resident]:
        each.close()
    assert os.listdir(path.parent) == ["jobs.db"]


async def test_hints_that_a_full_socket_dropped_are_made_up_for(path):
    heard, thawed = [], threading.Event()
    frozen = hints_for(path, lambda hints: thawed.wait() and heard.append(hints))
    busy = hints_for(path)
    for _ in range(20_000):
        busy.send(WORK)
    busy.send(ENDINGS)
    thawed.set()
    await until(lambda: any(hints & ENDINGS for hints in heard))
    frozen.close(), busy.close()


@pytest.mark.parametrize("anyio_backend", [("asyncio", {"use_uvloop": on}) for on in (False, True)])
async def test_wake_ups_come_without_polling_and_nothing_leaks(path, anyio_backend, monkeypatch):
    monkeypatch.setattr(Store, "poll_interval", 3600)

    async def visit():
        async with Runtime(path, work=False) as client:
            assert await client.run(echo(1)) == 1
        gc.collect()
        return open_descriptors()

    threads = set(threading.enumerate())
    async with Runtime(path):
        # SQLite puts off the closing of a few descriptors, too.
        assert max([await visit() for _ in range(2)]) >= [await visit() for _ in range(4)][-1]
    assert not [each for each in psutil.Process().open_files() if str(path) in each.path]
    await until(lambda: set(threading.enumerate()) <= threads)


async def test_neighbours_that_hints_cannot_reach_are_polled_for_more_often(path, monkeypatch):
    async with opened(path) as first:
        assert first.poll_interval == Store.poll_interval
        monkeypatch.setattr(system, "loopback_id", lambda: 7)  # as in another container
        async with opened(path) as second:
            await until(lambda: first.poll_interval == second.poll_interval < Store.poll_interval)


def test_neighbours_that_come_and_go_do_not_take_the_folder_from_each_other(path):
    path.touch()
    folder = Folder(path)

    def come_and_go(name):
        for _ in range(300):
            os.close(folder.create(name))
            assert (folder.path / name).exists()
            folder.remove(name)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(come_and_go, "abc"))
    assert not folder.path.exists()


async def test_side_files_get_the_databases_permissions_and_stale_ones_are_removed(path):
    sql(path, "VACUUM")
    path.chmod(0o660)
    folder = Folder(path).path
    folder.mkdir()
    (folder / "0-0-dead.port").touch()
    async with Runtime(path) as runtime:
        assert await runtime.run(echo(1)) == 1
        modes = [stat.S_IMODE(each.stat().st_mode) for each in folder.iterdir()]
        assert modes == [0o666 if WINDOWS else 0o660] * 2
    assert not folder.exists()
