from contextvars import ContextVar
from typing import assert_type

from asyncjobs import (
    PREVIOUS,
    Debounce,
    Failure,
    Inject,
    Ordered,
    Rate,
    Runtime,
    batch,
    chain,
    collect,
    job,
)


@collect(size=10, retries=2)
async def embed(texts: list[str]) -> list[float]:
    return [0.0 for _ in texts]


@collect()
def measure(texts: list[str], *, unit: int = Inject(int)) -> list[int | Exception]:
    return [len(text) or ValueError() for text in texts]


@collect(key=len)
async def store(texts: list[str]) -> None: ...


@job(ordered=Ordered("account", skip_failed=True), rate=Rate(9, per=1, cost="tokens"))
async def deliver(account: str, tokens: int) -> str:
    return account


@job(debounce=Debounce(5, key="doc", max_wait=60))
async def index(doc: int) -> None: ...


async def main() -> None:
    runtime = Runtime("jobs.db", carry=[ContextVar[str]("request_id")])
    assert_type(await runtime.run(chain(deliver("a", 1), embed(PREVIOUS))), float)
    assert_type(await runtime.run(batch((measure("a"), store("a")))), tuple[int, None])
    members = [embed("a").options(key="a", tenant="acme", rate=Rate(1, per=1))]
    allowed = batch(members, allow_failures=True, max_failures=1)
    assert_type(await runtime.run(allowed), list[float | Failure])
    embed(["a"])  # wrong
    batch(members, max_failures=1)  # wrong
    index(1).options(ordered="doc")  # wrong
