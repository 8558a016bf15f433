"""Two accounts share an embedding API: one sends 20,000 documents, and then the other sends 5.

    pip install aiohttp
    python examples/ingest_documents

It takes about two minutes, since the API allows 300,000 tokens a minute and is down for a while.
pipeline.py has the jobs, and services.py the local stand-ins for the API and the webhooks.
"""

import argparse
import asyncio
import logging
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from pipeline import TOKENS_A_MINUTE, Document, ingest
from services import EmbeddingApi, Webhooks, serving

from asyncjobs import Runtime


def documents(account: str, count: int) -> Iterator[Document]:
    for number in range(count):
        yield Document(account, f"{number}.txt", f"Note {number}:" + " word" * (number % 37))


async def show_progress(api: EmbeddingApi) -> None:
    while True:
        await asyncio.sleep(5)
        print("  API so far:", ", ".join(f"{n:,} {answer}" for answer, n in api.answers.items()))


async def demonstrate(folder: Path, count: int, outage: float) -> None:
    api, webhooks = EmbeddingApi(TOKENS_A_MINUTE, count, outage), Webhooks()
    async with serving(api, webhooks) as url, Runtime(folder / "jobs.db") as runtime:
        os.environ.update(SERVICES_URL=url, INDEX_FILE=str(folder / "index.db"))
        began = time.monotonic()
        large = await runtime.dispatch(ingest("large", documents("large", count)))
        showing = asyncio.create_task(show_progress(api))

        arrived = time.monotonic()
        await runtime.run(ingest("small", documents("small", 5)))
        waited, served = time.monotonic() - arrived, api.answers["served"]
        print(f"small: 5 documents in {waited:.1f} s, when the API had served {served:,} calls")

        final = await large.wait()
        showing.cancel()
        took = time.monotonic() - began
        print(f"large: {final.status} in {took:.0f} s, with {final.failed} failed documents")
        await runtime.drain()  # the last webhooks

    calls = api.answers.total()
    print(f"API: {calls:,} calls, {1 - api.answers['served'] / calls:.2%} refused")
    for answer in ("served", "down", "overloaded", "over the limit"):
        print(f"  {answer}: {api.answers[answer]:,}")
    for account, counts in sorted(webhooks.received.items()):
        order = "in order" if counts == sorted(counts) else "OUT OF ORDER"
        print(f"Webhooks of {account}: {len(counts)}, {order}, up to {counts[-1]:,} documents")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--documents", type=int, default=20_000, help="of the large account")
    parser.add_argument("--outage", type=float, default=20, help="seconds; default: %(default)s")
    parser.add_argument("--log", type=Path, default=os.devnull, help="a file for the warnings")
    options = parser.parse_args()
    logging.basicConfig(filename=options.log)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(demonstrate(Path(folder), options.documents, options.outage))


if __name__ == "__main__":
    main()
