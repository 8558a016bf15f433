"""Each line that ends in `# wrong` must be reported, and no other. It is never run."""

from asyncjobs import Inject, Plan, Runtime, batch, chain, job

from .sample_right import count, download, made, query, shout, sometimes


@job(retrys=3)  # wrong
async def misspelt() -> None: ...


@job(retries="three")  # wrong
async def mistyped() -> None: ...


@job
async def wrongly_injected(*, db: int = Inject(made)) -> None: ...  # wrong


@job
async def wrongly_continued() -> Plan[int]:
    return shout("a")  # wrong


async def calls(runtime: Runtime) -> None:
    count(1)  # wrong
    count()  # wrong
    count("a", "b")  # wrong
    shout(None)  # wrong
    sometimes("a")  # wrong
    query(1)  # wrong
    download("a", trys=2)  # wrong
    download("a").options(dealy=2)  # wrong
    download("a").then(count)  # wrong
    await count.fn(1)  # wrong
    chain([count("a")])  # wrong
    batch(count("a"))  # wrong
    Runtime("jobs.db", concurency=1)  # wrong
    Runtime("jobs.db", durability="none")  # wrong
    await runtime.dispatch(count)  # wrong
    (await runtime.run(count("a"))).upper()  # wrong
    sum(await runtime.run(batch([count("a")], allow_failures=True)))  # wrong
