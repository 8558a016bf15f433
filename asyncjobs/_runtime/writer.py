"""The one writer. Each transaction takes whatever has gathered, so a lone job waits for no timer
and a busy runtime pays one sync for hundreds."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from .._base.errors import InvalidState, StoreError, StoreUnavailable
from .._operations.dispatch import Dispatch, dispatch
from .._operations.shift import Order, Shift, settle, work_shift
from .._rules.attempts import Report
from .._rules.node import Ref
from .._stores.base import News, Operation, Store, T, Tx
from .._worker.worker import Worker
from .health import Health

_GROUP_WEIGHT = 2000
_OPERATION_WEIGHT = 100
_MOST_DOUBTFUL = 1000


@dataclass(slots=True)
class _Request:
    answer: asyncio.Future[Any]
    deadline: float
    weight: float
    operation: Operation[Any] | None = None
    dispatches: Sequence[Dispatch] = ()
    roots: Collection[int] = ()
    fence: bool = False
    urgent: bool = False


class Writer:
    def __init__(self, store: Store, health: Health, on_commit: Callable[[News], None]) -> None:
        self._store, self._health, self._on_commit = store, health, on_commit
        self._loop = asyncio.get_running_loop()
        self._requests: deque[_Request] = deque()
        self._in_flight: list[_Request] = []
        self._wake = asyncio.Event()
        self.wake = self._wake.set
        self._is_closed = self._is_cut_off = self._has_hurried = False
        self.worker: Worker | None = None
        self.is_busy = False

        # Reports whose transaction failed. They are retried apart, in ever smaller groups.
        self._doubtful: deque[list[Report]] = deque()
        # Requests that the database refused, and whose callers would lose work by giving up.
        self._refused: deque[_Request] = deque()
        self._retry_at = 0.0

    @property
    def has_unwritten(self) -> bool:
        reports = self.worker is not None and self.worker.reports
        return bool(self.is_busy or self._requests or self._doubtful or reports)

    def submit(
        self,
        operation: Operation[T],
        roots: Collection[int] = (),
        *,
        patient: bool = False,
        fence: bool = False,
        urgent: bool = False,
    ) -> asyncio.Future[T]:
        """`roots` are the trees that it changes. Cancelling the future withdraws it, if in time.

        An `urgent` one does not wait for the worker's outcomes and claims to be written with it.
        """
        request = self._enqueue(_OPERATION_WEIGHT, math.inf if patient else self._health.deadline())
        request.operation, request.roots = operation, roots
        request.fence, request.urgent = fence, urgent
        return request.answer

    def dispatch(self, items: Sequence[Dispatch]) -> asyncio.Future[list[tuple[Ref, bool]]]:
        request = self._enqueue(items[0].plan.nodes * len(items), self._health.deadline())
        request.dispatches = items
        return request.answer

    async def run(self) -> None:
        try:
            while True:
                self._wake.clear()
                while await self._write_next():
                    pass
                await self._wake.wait()
        finally:
            self._is_closed = True
            unsure = InvalidState(
                "the runtime closed during this write, which may have been stored"
            )
            self._fail(self._in_flight, unsure)
            unwritten = InvalidState("the runtime closed before this was stored")
            self._fail([*self._requests, *self._refused], unwritten)

    def _enqueue(self, weight: float, deadline: float) -> _Request:
        if self._is_closed:
            raise InvalidState("the runtime has closed")
        request = _Request(self._loop.create_future(), deadline, weight)
        self._requests.append(request)
        self.wake()
        return request

    async def _write_next(self) -> bool:
        self._in_flight = requests = self._take_requests()
        order = None if self.worker is None else self._take_order(self.worker, requests)
        retries = bool(self._doubtful or self._refused) and self._loop.time() >= self._retry_at
        if not (requests or order or retries):
            if not self._is_cut_off:
                return False
            await self._write_group([], None)  # only so that `healthy` learns when it is over
            return True
        self.is_busy = True
        try:
            if requests or order:
                await self._write_group(requests, order)
            if retries and self._doubtful:
                await self._retry_doubtful()
            if retries and self._refused:
                await self._retry_refused()
        finally:
            self.is_busy = False
        return True

    def _take_requests(self) -> list[_Request]:
        requests: list[_Request] = []
        room: float = _GROUP_WEIGHT
        while self._requests and room > 0:
            if not (request := self._requests.popleft()).answer.done():
                requests.append(request)
                room -= request.weight
        return requests

    def _take_order(self, worker: Worker, requests: list[_Request]) -> Order | None:
        # Never twice in a row, or a stream of cancels would keep the worker from its turn.
        self._has_hurried = not self._has_hurried and any(each.urgent for each in requests)
        if self._has_hurried:
            return worker.least_order()
        may_claim = not self._doubtful or sum(map(len, self._doubtful)) < _MOST_DOUBTFUL
        return worker.order(anyway=bool(requests), may_claim=may_claim)

    async def _write_group(self, requests: list[_Request], order: Order | None) -> None:
        try:
            fence = any(request.fence for request in requests)
            outcome = await self._store.write(partial(_perform, requests, order), fence=fence)
        except StoreUnavailable as error:
            self._health.fails("writer", error)
            self._is_cut_off, now = True, time.monotonic()
            self._fail([request for request in requests if request.deadline < now], error)
            self._requests.extendleft(reversed(requests))
            if order is not None and self.worker is not None:
                self.worker.take_back(order)
            await asyncio.sleep(0.1)
        except Exception as error:
            await self._isolate(requests, order, error)
        else:
            answers, shift, news = outcome
            self._is_cut_off = False
            self._health.works("writer")
            if order is not None and shift is not None and self.worker is not None:
                self._health.works("worker")
                self.worker.receive(order, shift)
            for request, answer in zip(requests, answers, strict=True):
                if not request.answer.done():
                    request.answer.set_result(answer)
            self._on_commit(news)

    async def _isolate(
        self, requests: list[_Request], order: Order | None, error: Exception
    ) -> None:
        """One bad item must not sink its group."""
        if len(requests) + (order is not None) > 1:
            for request in requests:
                await self._write_group([request], None)
            if order is not None:
                await self._write_group([], order)
                self._ask_for_review()
        elif order is not None and self.worker is not None:
            self._health.fails("outcomes" if order.reports else "worker", error)
            reports, order.reports = order.reports, []
            self.worker.take_back(order)
            if reports:
                self._doubtful.append(reports)
            else:
                await asyncio.sleep(0.1)
        elif not requests:
            self._health.fails("writer", error)
            await asyncio.sleep(0.1)
        elif requests[0].deadline == math.inf and isinstance(error, StoreError):
            self._health.fails("requests", error)
            self._refused.extend(requests)
            self._retry_in(0.05)
        else:
            self._fail(requests, error)

    async def _retry_refused(self) -> None:
        self._in_flight = [request := self._refused.popleft()]
        if not request.answer.done():
            await self._write_group([request], None)
        if not self._refused:
            self._health.works("requests")

    async def _retry_doubtful(self) -> None:
        reports = self._doubtful[0]
        try:
            *_, news = await self._store.write(partial(_settle_apart, reports))
        except Exception as error:
            self._health.fails("outcomes", error)
            half = 0 if isinstance(error, StoreUnavailable) else len(reports) // 2
            self._doubtful.popleft()
            self._doubtful.extend(part for part in (reports[:half], reports[half:]) if part)
            self._retry_in(0.005 if half and not isinstance(error, StoreError) else 0.05)
        else:
            self._doubtful.popleft()
            if not self._doubtful:
                self._health.works("outcomes")
            self._ask_for_review()
            self._on_commit(news)

    def _retry_in(self, pause: float) -> None:
        self._retry_at = self._loop.time() + pause
        self._loop.call_later(pause + 0.002, self.wake)

    def _ask_for_review(self) -> None:
        """After a write that the worker had no part in."""
        if self.worker is not None:
            self.worker.look_for_work()
            self.worker.check_claims()

    def _fail(self, requests: Collection[_Request], error: Exception) -> None:
        for request in requests:
            if not request.answer.done():
                request.answer.set_exception(error)


async def _perform(
    requests: list[_Request], order: Order | None, tx: Tx
) -> tuple[list[Any], Shift | None, News]:
    roots = [request.roots for request in requests if request.roots]
    if roots and len(roots) + (order is not None and bool(order.reports)) > 1:
        await tx.lock({report.root for report in (order.reports if order else ())}.union(*roots))

    items = [item for request in requests for item in request.dispatches]
    dispatched = await dispatch(items, tx) if items else []
    answers, taken = [], 0
    for request in requests:
        if request.operation is None:
            answers.append(dispatched[taken : (taken := taken + len(request.dispatches))])
        else:
            answers.append(await request.operation(tx))
    return answers, None if order is None else await work_shift(order, tx), tx.news


async def _settle_apart(reports: list[Report], tx: Tx) -> tuple[int, News]:
    return await settle(reports, tx), tx.news
