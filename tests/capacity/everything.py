"""Each way to share capacity, once, for tests that look at all statements."""

from asyncjobs import Debounce, GiveUp, Rate, Snooze, batch, collect, current, end, flow, job, step


@job(ordered="account", rate=Rate(100, 0.01, cost="tokens"))
async def ordered(account: int, tokens: int = 2, fails: bool = False) -> None:
    if fails:
        raise GiveUp
    if current().attempt == 1 and not account:
        raise Snooze(0.01, shared=True)


@job(debounce=Debounce(0.05))
async def debounced() -> None: ...


@collect(size=2, within=0.01)
async def collected(numbers: list[int]) -> None: ...


async def share_capacity(runtime):
    await runtime.dispatch(debounced()), await runtime.dispatch(debounced())
    calls = [*(ordered(n % 40, 30) for n in range(44)), *map(collected, range(9))]
    members = [call.options(tenant=str(n % 3), key=str(n)) for n, call in enumerate(calls)]
    handle = await runtime.dispatch(batch(members))
    await handle.add(members[:1]), await runtime.stats(), await handle
    mended = flow(
        step("a", ordered(1, fails=True), on={"FAILED": "b"}), step("b", ordered(1), next=end())
    )
    await runtime.run(mended)
