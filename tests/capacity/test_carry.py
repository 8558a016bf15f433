import asyncio
import contextvars
import logging

import pytest

from asyncjobs import InvalidArguments, Runtime, batch, current, job, workflow

from ..support.waiting import result

request_id = contextvars.ContextVar("request_id", default=None)


@job
async def on_loop() -> str | None:
    current().log.info("looking")
    return request_id.get()


@job
def in_thread() -> str | None:
    return request_id.get()


@job(process=True)
def in_process() -> str | None:
    return request_id.get()


@job
async def delegate() -> str | None:
    return await current().runtime.run(on_loop())


@workflow
async def decide() -> str | None:
    step = await on_loop()
    return step if step == request_id.get() else "differs"


async def in_request(value, work):
    async def handler():
        request_id.set(value)
        return await work()

    return await asyncio.create_task(handler())


async def test_a_variable_is_set_in_every_job_and_is_in_their_logs(db, caplog):
    caplog.set_level(logging.INFO)
    plan = batch([on_loop(), in_thread(), in_process(), delegate(), decide()])
    async with Runtime(db, work=False, carry=[request_id]) as client:
        id = (await in_request("r-1", lambda: client.dispatch(plan))).id
    async with Runtime(db, carry=[request_id]) as runtime:
        assert await result(await runtime.get(id)) == ["r-1"] * 5
        seen = {(each.event, each.request_id) for each in caplog.records if hasattr(each, "job")}
        assert seen == {("looking", "r-1"), ("job_completed", "r-1")}
        assert await result(await runtime.dispatch(plan)) == [None] * 5


async def test_what_cannot_be_carried_is_refused():
    async with Runtime(":memory:", carry=[request_id]) as runtime:
        for value in (object(), "x" * 3000):
            with pytest.raises(InvalidArguments, match="'request_id' must hold"):
                await in_request(value, lambda: runtime.dispatch(on_loop()))
    with pytest.raises(TypeError, match="takes ContextVars"):
        Runtime(":memory:", carry=["request_id"])
    with pytest.raises(ValueError, match="name of its own"):
        Runtime(":memory:", carry=[contextvars.ContextVar("job")])


@job
async def subscribe() -> None:
    await current().runtime.schedules.set("digest", "@yearly", on_loop())


async def test_a_stored_schedule_keeps_the_variables_of_whoever_set_it(db):
    async with Runtime(db, carry=[request_id]) as runtime:
        await in_request("r-1", lambda: runtime.run(subscribe()))
        run = await in_request("r-2", lambda: runtime.schedules.run_now("digest"))
        assert await result(run) == "r-1"
