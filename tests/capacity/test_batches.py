import pytest

from asyncjobs import Failure, InvalidPlan, JobFailed, batch, chain, current, job

from ..support.waiting import listed, result
from .jobs import act, script, started


@job
async def work(name: str) -> str:
    return act(name)


@job
async def crawl(page: int) -> None:
    act(page)
    links = [(page * 2) % 21, (page + 1) % 21, page]
    await current().batch.add(crawl(link).options(key=str(link)) for link in links)


def keyed(name):
    return work(name).options(key=name)


async def test_a_batch_fails_at_one_failure_more_than_it_allows(runtime):
    def plan():
        members = [work(name) for name in "abcde"]
        return batch(members, allow_failures=True, max_failures=2, concurrency=1)

    script.update(a=[ValueError()] * 2, b=[ValueError()] * 2)
    results = await result(await runtime.dispatch(plan()))
    assert [isinstance(each, Failure) for each in results] == [True, True, False, False, False]
    script["d"] = [ValueError("the third")]
    handle = await runtime.dispatch(plan())
    with pytest.raises(JobFailed, match="the third"):
        await result(handle)
    assert started[5:] == [*"abcd"]
    await handle.restart()
    assert await result(handle) == [*"abcde"]
    with pytest.raises(InvalidPlan, match="add allow_failures"):
        batch([], max_failures=1)


async def test_a_crawl_with_cycles_sees_each_page_once(runtime):
    handle = await runtime.dispatch(batch([crawl(0).options(key="0")]))
    await result(handle)
    assert sorted(started) == [*range(21)]
    assert (await handle.snapshot()).total == 21
    assert (await (await anext(handle.members())).snapshot()).key == "0"


async def test_keys_are_each_batchs_own_however_its_members_come(client):
    lazy = batch(keyed(str(i % 1100)) for i in range(1300))
    large, small = await client.dispatch_many([lazy, batch([keyed("1"), keyed("1"), work("1")])])
    await large.add(keyed(str(i)) for i in range(1200))
    await small.add([keyed("2"), keyed("1"), keyed("2"), work("1")])
    assert (await large.snapshot()).total == 1200
    assert [(await m.snapshot()).key for m in await listed(small.members())] == [
        "1",
        None,
        "2",
        None,
    ]


async def test_a_key_may_be_of_any_length(runtime):
    urls = ["ü" * 5000 + end for end in "aab"]
    assert await result(await runtime.dispatch(batch(map(keyed, urls)))) == urls[1:]


async def test_a_key_outside_a_batch_is_refused(client):
    for plan in (keyed("a"), batch([chain(keyed("a"))])):
        with pytest.raises(InvalidPlan, match=r"dispatch\(plan, key="):
            await client.dispatch(plan)
    with pytest.raises(InvalidPlan, match="give a list"):
        batch((keyed("a"), keyed("a")))
