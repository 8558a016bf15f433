import pytest

from asyncjobs import Runtime
from asyncjobs._admin.trends import trends

from ..support.waiting import listed, until
from .jobs import broken, echo
from .support import text_of, visiting


async def test_trends_outlive_the_work_and_each_period_forgets_in_its_time(db, clock):
    async def attempts(period, by="job"):
        return {t.name: (t.completed, t.failed) for t in await trends(runtime, period, by, 0, 9)}

    async def recorded(completed):
        async def has_them():
            return (await attempts("week")).get(echo.name) == (completed, 0)

        await until(has_them)

    async with Runtime(db, clock=clock) as runtime, visiting(runtime) as site:
        await runtime.pause("mail")
        await runtime.dispatch_many([echo().options(queue="mail")] * 2 + [broken()])
        await clock.advance(100)
        await runtime.dispatch_many([echo().options(queue="mail")] * 18)
        await clock.advance(10)
        await runtime.resume("mail")
        await runtime.drain(), await recorded(20)
        for plan in await listed(runtime.find()):
            await (await runtime.get(plan.id)).delete()

        busiest, _ = await trends(runtime, "hour", "job", 0, 9)
        assert busiest.median_wait == pytest.approx(10, rel=0.1)
        assert busiest.p95_wait == pytest.approx(110, rel=0.1)
        assert 0 < busiest.median_duration <= busiest.p95_duration < 10
        assert await attempts("hour", "queue") == {"mail": (20, 0), "default": (0, 1)}
        assert "20 0 10s 1m 43s" in text_of(await site.get("trends?by=queue"), "trends")
        assert "mail 0 0 0 0" in text_of(await site.get(""), "queues")  # idle, and still listed

        await clock.advance(2 * 3600)
        await runtime.run(echo()), await recorded(21)
        assert await attempts("hour") == {echo.name: (1, 0)}
        assert await attempts("day") == {echo.name: (21, 0), broken.name: (0, 1)}
        await clock.advance(8 * 86_400)
        assert await attempts("week") == {}
