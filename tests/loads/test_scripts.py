"""`asyncjobs.run` finishes what its plan sets off, on every store, and waits for nothing else."""

import asyncio
import time

import pytest

import asyncjobs
from asyncjobs import KeyConflict, Runtime, batch, current, job

from ..crashes.tools import echo
from ..support.waiting import DEADLINE, listed

PAGES = 60
done = []


@pytest.fixture(autouse=True)
def nothing_done():
    done.clear()


def links_of(page):
    return [link for link in (2 * page + 1, 2 * page + 2) if link < PAGES]


@job(retries=1, backoff=0.02)
async def crawl(page: int) -> int:
    if page == 5 and current().attempt == 1:
        raise ConnectionError
    for link in links_of(page):
        await current().runtime.dispatch(crawl_in_thread(link) if link % 3 else crawl(link))
    done.append(page)
    return page


@job
def crawl_in_thread(page: int) -> None:
    for link in links_of(page):
        current().runtime.dispatch_sync(batch([crawl(link)]))
    done.append(page)


@job
async def unrelated() -> None:
    await asyncio.sleep(DEADLINE)
    done.append("unrelated")


@job
async def leave_for_later() -> None:
    await current().runtime.dispatch(crawl(PAGES).options(delay=DEADLINE))


@job
async def count(text: str) -> int:
    return int(text)


def test_it_waits_for_the_work_that_its_jobs_dispatch(any_db):
    assert asyncjobs.run(crawl(0), db=any_db) == 0
    assert sorted(done) == list(range(PAGES))


def test_it_does_not_wait_for_unrelated_or_delayed_work(db):
    async def unfinished():
        async with Runtime(db, work=False) as client:
            return [each.name for each in await listed(client.find(status=["pending", "running"]))]

    Runtime(db).dispatch_sync(unrelated())
    asyncjobs.run(batch([leave_for_later(), crawl(0)]), db=db, shutdown_timeout=0)
    assert len(done) == PAGES and set(done) == set(range(PAGES))
    assert asyncio.run(unfinished()) == [crawl.name, unrelated.name]


def test_a_script_whose_files_have_changed_is_not_given_the_old_ones_total(db):
    def total(texts):
        return sum(asyncjobs.run(batch(count(text) for text in texts), db=db, key="total"))

    with pytest.raises(asyncjobs.JobFailed):
        total(["1", "two"])
    with pytest.raises(KeyConflict, match="delete"):
        total(["1", "2", "3"])


def test_work_that_it_has_just_finished_is_not_called_a_stored_result(tmp_path, caplog):
    def members():
        time.sleep(0.01)  # comparing takes a while, and the worker does not wait for that
        yield echo(1)

    db = tmp_path / "jobs.db"
    asyncjobs.Runtime(db).dispatch_sync(batch(members()), key="k")
    for is_warned in (False, True):
        assert asyncjobs.run(batch(members()), db=db, key="k") == [1]
        assert ("stored_result_returned" in caplog.text) == is_warned
