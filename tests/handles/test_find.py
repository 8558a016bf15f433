import pytest

from asyncjobs import Status, batch

from ..support.waiting import listed
from .jobs import boom, square


async def test_find_filters_dispatched_plans_and_gives_the_newest_first(runtime):
    plans = {
        "done": square(1).options(tags=["a", "100%"]),
        "failed": boom().options(tags="a", queue="mail"),
        "blemished": batch([boom(), square(2).options(tags="inner")], allow_failures=True),
        "later": square(3).options(delay=3600, queue="mail", tags="b"),
        "named": batch([square(4)], name="it's; --"),
    }
    for key, plan in plans.items():
        await runtime.dispatch(plan, key=key)
    await runtime.drain()

    async def keys(**filters):
        return " ".join([each.key async for each in runtime.find(**filters)])

    assert await keys() == "named later blemished failed done"
    assert await keys(status="completed") == "named blemished done"
    assert await keys(status=[Status.FAILED, "pending"]) == "later failed"
    assert await keys(name=square) == await keys(name=square.name) == "later done"
    assert await keys(name="it's; --") == "named"
    assert await keys(queue="mail") == "later failed"
    assert await keys(tag="a") == "failed done"
    assert await keys(tag="100%") == "done"
    assert await keys(tag="a", status="failed", queue="mail", name=boom) == "failed"
    assert await keys(tag="%") == await keys(tag="inner") == await keys(name="squ") == ""
    with pytest.raises(ValueError, match="did you mean 'cancelled'"):
        await keys(status="canceled")


async def test_find_pages_through_many_while_they_are_deleted_and_more_come(client):
    handles = await client.dispatch_many([square(n).options(tags="t") for n in range(400)])
    newest_first = [handle.id for handle in reversed(handles)]
    assert [each.id async for each in client.find(tag="t")] == newest_first
    assert [each.id async for each in client.find(before=newest_first[396])] == newest_first[397:]
    seen = []
    async for each in client.find():
        seen.append(each.id)
        if len(seen) <= 10:
            await (await client.get(each.id)).delete(force=True)
            await client.dispatch(square(0))
    assert seen == newest_first
    with pytest.raises(ValueError, match="before takes an id"):
        await listed(client.find(before="yesterday"))
