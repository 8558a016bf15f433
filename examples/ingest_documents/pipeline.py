"""The jobs: embed each document, index the vectors in bulk, and tell the account how far it is."""

import asyncio
import os
import sqlite3
from collections.abc import AsyncIterator, Iterable
from contextlib import closing
from dataclasses import dataclass

import aiohttp

from asyncjobs import (
    PREVIOUS,
    Inject,
    Limit,
    Plan,
    Rate,
    Snooze,
    batch,
    chain,
    collect,
    current,
    job,
)

TOKENS_A_MINUTE = int(os.environ.get("TOKENS_A_MINUTE", 300_000))

# By the second: whoever came first would spend a minute's tokens at once, and others would wait.
BUDGET = Rate(TOKENS_A_MINUTE // 60, per=1, cost="tokens")


@dataclass
class Document:
    account: str
    name: str
    text: str


@dataclass
class Embedded:
    account: str
    name: str
    vector: list[float]


def ingest(account: str, documents: Iterable[Document]) -> Plan[object]:
    """As a tenant, an account takes turns with the others, however much each has waiting."""
    each = (chain(embed(doc, tokens=len(doc.text.split())), index(PREVIOUS)) for doc in documents)
    plan = batch(each, name=f"ingest for {account}", allow_failures=True, max_failures=50)
    return plan.options(tenant=account)


async def open_http() -> AsyncIterator[aiohttp.ClientSession]:
    async with aiohttp.ClientSession(os.environ["SERVICES_URL"]) as session:
        yield session


HTTP = Inject(open_http, scope="runtime")


@job(rate=BUDGET, limit=Limit(16), retries=3, timeout=30)
async def embed(document: Document, tokens: int, *, http: aiohttp.ClientSession = HTTP) -> Embedded:
    try:
        async with http.post("/embeddings", json={"text": document.text}) as response:
            if response.status in (429, 503):
                # No fault of this document's, so no retry is spent. And all the others wait too.
                raise Snooze(float(response.headers.get("Retry-After", 1)), shared=True)
            response.raise_for_status()
            return Embedded(document.account, document.name, await response.json())
    except aiohttp.ClientConnectorError:
        raise Snooze(1, shared=True) from None


def account_of(embedded: Embedded) -> str:
    return embedded.account


@collect(size=100, within=0.5, key=account_of, limit=Limit(1), retries=3)
async def index(documents: list[Embedded]) -> list[None]:
    """Many documents in a transaction. One at a time, so that counts are sent as they rise."""
    account, indexed = documents[0].account, await asyncio.to_thread(write_vectors, documents)
    await current().runtime.dispatch(notify(account, indexed), key=f"{account} has {indexed}")
    return [None] * len(documents)


def write_vectors(documents: list[Embedded]) -> int:
    """Returns how many documents their account has now. It is safe to repeat."""
    with closing(sqlite3.connect(os.environ["INDEX_FILE"])) as database, database:
        database.execute(
            "CREATE TABLE IF NOT EXISTS vectors (account, name, vector, UNIQUE (account, name))"
        )
        rows = [(each.account, each.name, str(each.vector)) for each in documents]
        database.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)
        counting = "SELECT count(*) FROM vectors WHERE account = ?"
        return int(database.execute(counting, [documents[0].account]).fetchone()[0])


@job(ordered="account", retries=10, backoff=[1, 10, 60], timeout=30)
async def notify(account: str, indexed: int, *, http: aiohttp.ClientSession = HTTP) -> None:
    """While one is being retried, the account's later ones wait behind it."""
    async with http.post(f"/webhooks/{account}", json={"indexed": indexed}) as response:
        response.raise_for_status()
