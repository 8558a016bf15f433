"""Jobs that stay running until a test lets them go."""

import asyncio
from collections import defaultdict

from ..support.waiting import until


class Doors:
    def __init__(self):
        self.reset()

    def reset(self):
        self.started, self.inside = [], set()
        self._open = defaultdict(asyncio.Event)

    async def visit(self, name):
        self.started.append(name)
        self.inside.add(name)
        try:
            await self._open[name].wait()
        finally:
            self.inside.discard(name)

    def open(self, *names):
        for name in names:
            self._open[name].set()

    async def settle(self, runtime, inside, blocked):
        """Wait until just these run, and the store has as many claimed and so many blocked."""

        async def is_so():
            queues = (await runtime.stats()).queues.values()
            found = [sum(getattr(q, n) for q in queues) for n in ("running", "blocked", "ready")]
            return self.inside == set(inside) and found == [len(inside), blocked, 0]

        await until(is_so)


doors = Doors()
