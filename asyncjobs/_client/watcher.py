"""Waiting for work to end or to change, with one query for all who wait."""

import asyncio
import time
from collections.abc import Iterable
from functools import partial

from .._base.errors import InvalidState
from .._base.snapshot import Snapshot
from .._queries.loading import missing
from .._queries.results import Result, Waiter, endings
from .._rules.ids import Ref
from .._stores.base import CHANGES, ENDINGS, News, Store
from .health import Health, wait_at_most

Answer = asyncio.Future[Result | Snapshot]

_PAGE = 1000
_FREE_OF_CHARGE = 0.002


class Watcher:
    def __init__(self, store: Store, health: Health) -> None:
        self._store, self._health = store, health
        self._loop = asyncio.get_running_loop()
        self._waiting: dict[Waiter, list[Answer]] = {}
        self._members: set[Waiter] = set()
        self._roots: dict[int, Ref] = {}
        self._to_check: set[Waiter] = set()
        self._wake = asyncio.Event()
        self._next_full_check = 0.0
        self._earliest_full_check = 0.0
        self._change: asyncio.Future[None] = self._loop.create_future()
        self._is_closed = False
        self.endings_heard = 0
        self._newest: int | None = None
        """A root that was dispatched here, with no word of any ending since."""

    async def ending(self, ref: Ref, *, wants_result: bool) -> Result | Snapshot:
        """What `endings` gives once the work has ended or stopped."""
        if self._is_closed:
            raise _closed()
        waiter = ref, wants_result
        answer: Answer = self._loop.create_future()
        self._waiting.setdefault(waiter, []).append(answer)
        if ref.id == ref.root:
            self._roots[ref.id] = ref
        else:
            self._members.add(waiter)
        if not (ref.id == ref.root and self._newest == ref.id):
            self._check([waiter])
        elif len(self._waiting) == 1:
            self._next_full_check = time.monotonic() + self._store.poll_interval
            self._wake.set()
        try:
            return await answer
        finally:
            self._leave(waiter, answer)

    def expect(self, ref: Ref, endings_heard: int) -> None:
        """New work cannot have ended unless there has been word, so its waiter need not look."""
        if endings_heard == self.endings_heard:
            self._newest = ref.id

    def next_change(self) -> asyncio.Future[None]:
        """Take this before reading, and `wait_for` it afterwards, so that no change is missed."""
        return self._change

    async def wait_for(self, change: asyncio.Future[None], at_least: float) -> None:
        await asyncio.sleep(at_least)
        await asyncio.wait([change], timeout=self._store.poll_interval)

    def hear(self, hints: int) -> None:
        """From another runtime, which does not say what has changed."""
        if hints & ENDINGS:
            self._newest, self.endings_heard = None, self.endings_heard + 1
        if hints & ENDINGS and self._waiting:
            self._next_full_check = 0.0
            self._wake.set()
        if hints & (CHANGES | ENDINGS):
            self._changed()

    def learn(self, news: News) -> None:
        if news.ended:
            self._newest, self.endings_heard = None, self.endings_heard + 1
        if self._roots:
            refs = [self._roots[id] for id in news.ended if id in self._roots]
            self._check((ref, wants_result) for ref in refs for wants_result in (True, False))
        if news.changed:
            self._changed()

    async def catch_up(self) -> None:
        """Answer every waiter whose work has ended, and let them wake."""
        await self._look(list(self._waiting))
        await asyncio.sleep(0)

    async def run(self) -> None:
        try:
            await self._health.repeat("watcher", self._pass)
        finally:
            self._is_closed = True
            for answers in self._waiting.values():
                for answer in answers:
                    if not answer.done():
                        answer.set_exception(_closed())

    async def _pass(self) -> float:
        while True:
            now = time.monotonic()
            full_check_at = max(self._next_full_check, self._earliest_full_check)
            if self._waiting and now >= full_check_at:
                self._next_full_check = now + self._store.poll_interval
                self._to_check.clear()
                await self._look(list(self._waiting))
                # With thousands waiting, hints must not keep a core busy.
                cost = time.monotonic() - now
                self._earliest_full_check = now + 5 * cost * (cost > _FREE_OF_CHARGE)
            elif self._to_check:
                waiters, self._to_check = list(self._to_check), set()
                await self._look(waiters)
            else:
                self._health.works("watcher")
                await wait_at_most(self._wake, full_check_at - now + 0.001 if self._waiting else 60)

    async def _look(self, waiters: list[Waiter]) -> None:
        for start in range(0, len(waiters), _PAGE):
            found = await self._store.read(partial(endings, waiters[start : start + _PAGE]))
            for waiter, ending in found.items():
                for answer in self._waiting.get(waiter, ()):
                    if answer.done():
                        continue
                    if isinstance(ending, Ref):
                        answer.set_exception(missing(ending))
                    else:
                        answer.set_result(ending)

    def _check(self, waiters: Iterable[Waiter]) -> None:
        self._to_check.update(waiter for waiter in waiters if waiter in self._waiting)
        if self._to_check:
            self._wake.set()

    def _changed(self) -> None:
        self._change.set_result(None)
        self._change = self._loop.create_future()
        if len(self._members) > 100:
            self._next_full_check = 0.0
            self._wake.set()
        elif self._members:
            self._check(self._members)

    def _leave(self, waiter: Waiter, answer: Answer) -> None:
        self._waiting[waiter].remove(answer)
        if not self._waiting[waiter]:
            del self._waiting[waiter]
            self._members.discard(waiter)
            ref, wants_result = waiter
            if (ref, not wants_result) not in self._waiting:
                self._roots.pop(ref.id, None)


def _closed() -> InvalidState:
    return InvalidState("the runtime closed before the work ended; it goes on at the next start")
