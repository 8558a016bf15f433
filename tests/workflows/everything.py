"""Signals, output and undo, once, for tests that look at all statements."""

from asyncjobs import GiveUp, Signal, current, job, race, workflow

from ..support.waiting import listed

ready = Signal("ready")


@job
async def says(fails: bool = False) -> None:
    current().emit("word")
    if fails:
        raise GiveUp


@workflow
async def gives_up() -> None:
    await race([ready.wait().undo(says()), ready.wait()])
    await ready.wait().undo(says(fails=True))
    raise GiveUp


async def wait_emit_and_undo(runtime):
    handle = await runtime.dispatch(gives_up())
    await handle.send(ready, key="once"), await handle.send(ready)
    await listed(handle.output()), await handle.restart(), await handle.wait()
    await handle.delete()
