"""Stand-ins for the outside world: an embedding API, and the accounts' webhook endpoints."""

import asyncio
import contextlib
import hashlib
import math
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator

from aiohttp import web


class EmbeddingApi:
    """It limits tokens. After a fifth of the work it is down, and after two it is overloaded."""

    def __init__(self, tokens_a_minute: int, expected_calls: int, outage: float) -> None:
        self._tokens_a_second = tokens_a_minute / 60
        self._tokens, self._counted_at = 0.0, -math.inf
        self._troubles = {
            expected_calls // 5: ("down", outage),
            2 * expected_calls // 5: ("overloaded", outage / 10),
        }
        self._trouble, self._trouble_ends = "", 0.0
        self.answers: Counter[str] = Counter()

    async def embed(self, request: web.Request) -> web.Response:
        text = (await request.json())["text"]
        answer, wait = self._admit(len(text.split()))
        self.answers[answer] += 1
        if answer == "down":
            return web.Response(status=503)
        if answer != "served":
            return web.Response(status=429, headers={"Retry-After": str(math.ceil(wait))})
        await asyncio.sleep(0.01)
        return web.json_response(
            [byte / 255 for byte in hashlib.sha256(text.encode()).digest()[:8]]
        )

    def _admit(self, tokens: int) -> tuple[str, float]:
        now = time.monotonic()
        if trouble := self._troubles.pop(self.answers["served"], None):
            self._trouble, self._trouble_ends = trouble[0], now + trouble[1]
        if now < self._trouble_ends:
            return self._trouble, self._trouble_ends - now
        # As real ones do, it spreads the minute's tokens: two seconds' worth can be saved up.
        earned = (now - self._counted_at) * self._tokens_a_second
        self._tokens, self._counted_at = min(self._tokens + earned, 2 * self._tokens_a_second), now
        if tokens > self._tokens:
            return "over the limit", (tokens - self._tokens) / self._tokens_a_second
        self._tokens -= tokens
        return "served", 0


class Webhooks:
    """Every fourth delivery fails."""

    def __init__(self) -> None:
        self.deliveries = 0
        self.received: defaultdict[str, list[int]] = defaultdict(list)

    async def receive(self, request: web.Request) -> web.Response:
        self.deliveries += 1
        if self.deliveries % 4 == 0:
            return web.Response(status=500)
        self.received[request.match_info["account"]].append((await request.json())["indexed"])
        return web.Response(status=204)


@contextlib.asynccontextmanager
async def serving(api: EmbeddingApi, webhooks: Webhooks) -> AsyncIterator[str]:
    """Yields their URL."""
    app = web.Application()
    app.router.add_post("/embeddings", api.embed)
    app.router.add_post("/webhooks/{account}", webhooks.receive)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
