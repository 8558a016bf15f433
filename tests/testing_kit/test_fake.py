import asyncio
import re

import pytest

from asyncjobs import (
    PREVIOUS,
    Debounce,
    InvalidArguments,
    InvalidPlan,
    InvalidState,
    KeyConflict,
    NotFound,
    Runtime,
    Signal,
    batch,
    chain,
    collect,
    current,
    flow,
    job,
    sleep,
    step,
    workflow,
)
from asyncjobs.testing import Clock, fake

from ..support.waiting import listed


@job
async def mail(to: str) -> str:
    raise AssertionError("a faked job ran")


@job
def double(n: int) -> int:
    return 2 * n


@job(unique=True)
async def sweep() -> None: ...


@job
async def grow() -> None:
    await current().batch.add([mail("added"), double(4)])


@job(debounce=Debounce(5, key="doc"))
async def index(doc: int, text: str) -> None: ...


@collect(size=10)
async def embed(texts: list[str]) -> None: ...


@workflow
async def remind() -> int:
    await sleep(60)
    await mail("reminder")
    return await double(1)


def test_assertions_see_into_containers_and_print_what_was_dispatched(tmp_path):
    runtime = Runtime(tmp_path / "jobs.db")
    plan = flow(step("s", batch([chain(double(1), mail("a")), mail("b")]))).catch(mail("c"))
    with fake(runtime) as bus:
        bus.assert_nothing_dispatched()
        assert isinstance(runtime.dispatch_sync(plan), str)
    assert bus.dispatched == [plan] and list(tmp_path.iterdir()) == []

    bus.assert_dispatched(mail, times=3)
    bus.assert_dispatched(mail(to="c"))
    bus.assert_dispatched(lambda plan: plan.args == (1,), times=1)
    bus.assert_not_dispatched(sweep)
    bus.assert_batched()
    bus.assert_batched(lambda plan: len(plan.members) == 2)
    bus.assert_chained(double, mail("a"))
    for wrong in (
        lambda: bus.assert_dispatched(mail, times=2),
        lambda: bus.assert_dispatched(mail("z")),
        lambda: bus.assert_not_dispatched(double),
        lambda: bus.assert_batched(lambda plan: plan.allow_failures),
        lambda: bus.assert_chained(mail, double),
        lambda: bus.assert_chained(double),
        bus.assert_nothing_dispatched,
    ):
        with pytest.raises(AssertionError, match=re.escape(repr(plan))):
            wrong()


def test_an_assertion_that_could_never_fail_is_refused():
    runtime = Runtime(":memory:")
    with fake(runtime) as bus:
        runtime.dispatch_sync(mail("a"))
    for pattern in (mail.fn, double.fn, "mail"):
        with pytest.raises(TypeError, match="give a job"):
            bus.assert_not_dispatched(pattern)
    with pytest.raises(AttributeError, match="argz"):
        bus.assert_not_dispatched(lambda plan: plan.argz)
    with pytest.raises(TypeError, match="only takes jobs"), fake(runtime, only=[mail("a")]):
        pass


async def test_the_real_checks_keys_and_uniqueness_apply():
    runtime = Runtime(":memory:")
    with fake(runtime) as bus:
        with pytest.raises(InvalidArguments):
            await runtime.dispatch(mail(object()))
        with pytest.raises(InvalidPlan, match="nothing comes before"):
            await runtime.dispatch(batch(mail(PREVIOUS) for _ in "a"))
        with pytest.raises(InvalidPlan, match="lazy"):
            await runtime.dispatch(batch(iter([])), connection=object())
        with pytest.raises(InvalidPlan, match="nothing comes before"):
            await runtime.dispatch_many([mail("a"), mail(PREVIOUS)])
        bus.assert_nothing_dispatched()

        handle = await runtime.dispatch(mail("a"), key="k")
        assert await runtime.dispatch(mail("a"), key="k") == handle
        with pytest.raises(KeyConflict):
            await runtime.dispatch(mail("b"), key="k")
        assert len(set(await runtime.dispatch_many([sweep(), sweep()]))) == 1
        assert (await handle.snapshot()).status == "pending"
        with pytest.raises(InvalidState, match="will never run"):
            await handle
    assert bus.dispatched == [mail("a"), sweep()]
    with pytest.raises(AssertionError), fake(runtime) as bus:  # and no group around it
        bus.assert_dispatched(mail)
    with pytest.raises(InvalidState, match="not started"):
        await runtime.dispatch(mail("a"))


async def test_a_started_runtime_stores_nothing_and_lazy_batches_are_read(runtime):
    async def mails():
        yield mail("async")

    with fake(runtime) as bus:
        await runtime.dispatch(chain(batch(mails())).then(batch(mail(to) for to in "ab")))
        await asyncio.to_thread(runtime.dispatch_sync, mail("thread"))
    bus.assert_dispatched(batch([mail("a"), mail("b")]))
    bus.assert_dispatched(mail, times=4)
    assert await listed(runtime.find()) == []
    assert await runtime.run(double(2)) == 4


async def test_with_only_other_work_runs(runtime):
    with fake(runtime, only=[mail]) as bus:
        await runtime.dispatch(chain(double(1), mail("a")))
        assert await runtime.run(batch(double(n) for n in (1, 2)), key="lazy") == [2, 4]
        assert await runtime.run(batch([grow()])) == [None, 8]
    assert await runtime.run(batch(double(n) for n in (1, 2)), key="lazy") == [2, 4]
    assert bus.dispatched == [chain(double(1), mail("a")), mail("added")]


async def test_workflows_collected_and_debounced_calls_keyed_members_and_tenants():
    members = [mail(to).options(key="ada") for to in ("first", "again")]
    with fake(runtime := Runtime(":memory:")) as bus:
        handle = await runtime.dispatch(owned := remind().options(tenant="acme"))
        assert (await handle.snapshot()).tenant == "acme"
        await runtime.dispatch_many([index(1, "a"), index(2, "b"), index(1, "c")])
        await runtime.dispatch_many([embed("a"), batch(members)])
    assert bus.dispatched == [owned, index(1, "c"), index(2, "b"), embed("a"), batch(members[:1])]


async def test_with_only_a_workflow_runs_by_the_clock_and_some_steps_are_recorded():
    async with Runtime(":memory:", clock=(clock := Clock())) as runtime:
        with fake(runtime, only=[mail]) as bus:
            handle = await runtime.dispatch(remind())
            await clock.advance(60)
            assert await handle == 2
    assert bus.dispatched == [mail("reminder")]


async def test_a_schedules_ticks_are_recorded():
    runtime = Runtime(":memory:", clock=(clock := Clock()))
    runtime.schedule(60, mail("digest"))
    with fake(runtime) as bus:
        async with runtime:
            await clock.advance(180)
            assert await listed(runtime.find()) == []
    bus.assert_dispatched(mail("digest"), times=3)


def test_recorded_work_is_found_and_steered_without_a_store(tmp_path):
    runtime, approval = Runtime(tmp_path / "jobs.db"), Signal("approval", str)
    with fake(runtime):
        runtime.dispatch_sync(approval.wait(), key="asked")
        asked = runtime.get_sync(key="asked")
        with pytest.raises(InvalidArguments):
            asked.send(approval, 1)
        asked.send(approval, "yes")
        assert asked.snapshot().status == "completed"

        waiting = runtime.get_sync(runtime.dispatch_sync(mail("a")))
        waiting.update(queue="slow")
        assert waiting.snapshot().queue == "slow"
        with pytest.raises(InvalidState, match="will never run"):
            waiting.result()
        assert waiting.cancel() and waiting.snapshot().status == "cancelled"
        with pytest.raises(NotFound):
            runtime.get_sync(key="never used")
    assert not list(tmp_path.iterdir())
