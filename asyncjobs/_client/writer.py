"""A writer. Each transaction takes whatever has gathered, so a lone job waits for no timer
and a busy runtime pays one sync for hundreds."""

import asyncio
import contextlib
import math
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from .._base.errors import InvalidState, StoreError, StoreUnavailable
from .._operations.broken import fail_broken
from .._operations.dispatch import Dispatch, dispatch, reserved
from .._operations.exchange import Offer, Reply, exchange, first_queries, settle
from .._operations.saving import MOST_BYTES
from .._queries.rows import NewerFormat
from .._rules.attempts import Report
from .._rules.ids import Ref
from .._rules.tree import BrokenPlan
from .._stores.base import News, Operation, Store, Tx
from .health import Health

_MOST_ROWS = 2000
_ROWS_OF_AN_OPERATION = 100
_MOST_DOUBTFUL = 1000
_RESERVED = object()


class Exchanger(Protocol):
    """The worker, whose exchange goes along with each transaction."""

    reports: list[Report]

    def offer(self, *, anyway: bool, may_claim: bool) -> Offer | None: ...

    def least_offer(self) -> Offer: ...

    def receive(self, offer: Offer, reply: Reply) -> None: ...

    def take_back(self, offer: Offer) -> None: ...

    def catch_up(self) -> None:
        """After a write that it had no part in."""

    def stop_taking_work(self) -> None: ...


@dataclass(slots=True)
class _Request:
    answer: asyncio.Future[Any]
    deadline: float
    rows: int
    size: int
    operation: Operation[Any] | None = None
    dispatches: Sequence[Dispatch] = ()
    roots: Collection[int] = ()
    fence: bool = False
    urgent: bool = False


class Writer:
    def __init__(
        self,
        store: Store,
        health: Health,
        on_commit: Callable[[News], None],
        *,
        beside: bool = False,
    ) -> None:
        self._store, self._health, self._on_commit = store, health, on_commit
        self._beside, self._name = beside, "dispatches" if beside else "writer"
        self._loop = asyncio.get_running_loop()
        self._requests: deque[_Request] = deque()
        self._in_flight: list[_Request] = []
        self._wake = asyncio.Event()
        self.wake = self._wake.set
        self._is_closed = self._is_cut_off = self._has_hurried = self._is_busy = False
        self.worker: Exchanger | None = None
        self.doubtful: deque[list[Report]] = deque()
        """Reports whose transaction failed. They are retried apart, in ever smaller groups."""
        self._put_off: list[_Request] = []
        """Requests that must wait a little: for an application's commit, or for a full disk."""
        self._retry_at = 0.0

    @property
    def has_unwritten(self) -> bool:
        reports = self.worker is not None and self.worker.reports
        return bool(self._is_busy or self._requests or self.doubtful or reports)

    def submit[T](
        self,
        operation: Operation[T],
        roots: Collection[int] = (),
        *,
        size: int = 0,
        patient: bool = False,
        fence: bool = False,
        urgent: bool = False,
    ) -> asyncio.Future[T]:
        """`roots` are the trees that it changes. Cancelling the future withdraws it, if in time.

        An `urgent` one does not wait for the worker's outcomes and claims to be written with it.
        """
        deadline = math.inf if patient else self._health.deadline()
        answer: asyncio.Future[T] = self._loop.create_future()
        self._enqueue(
            _Request(
                answer, deadline, _ROWS_OF_AN_OPERATION, size, operation, (), roots, fence, urgent
            )
        )
        return answer

    def dispatch(self, items: Sequence[Dispatch]) -> asyncio.Future[list[tuple[Ref, bool]]]:
        rows, size = items[0].plan.nodes * len(items), sum([i.plan.size_in_bytes() for i in items])
        answer = self._loop.create_future()
        self._enqueue(_Request(answer, self._health.deadline(), rows, size, None, items))
        return answer

    async def run(self) -> None:
        try:
            while True:
                self._wake.clear()
                while await self._write_next():
                    pass
                await self._wake.wait()
        finally:
            self._is_closed = True
            unsure = "the runtime closed during this write, which may have been stored"
            _fail(self._in_flight, InvalidState(unsure))
            unwritten = InvalidState("the runtime closed before this was stored")
            _fail([*self._requests, *self._put_off], unwritten)

    def _enqueue(self, request: _Request) -> None:
        if self._is_closed:
            raise InvalidState("the runtime has closed")
        self._requests.append(request)
        self.wake()

    async def _write_next(self) -> bool:
        self._in_flight = requests = self._take_requests()
        offer = None if self.worker is None else self._take_offer(self.worker, requests)
        retries = bool(self.doubtful or self._put_off) and self._loop.time() >= self._retry_at
        if not (requests or offer or retries or self._is_cut_off):
            return False
        self._is_busy = True
        try:
            if requests or offer or not retries:  # even empty, so that `healthy` sees an outage end
                await self._write_group(requests, offer)
            if retries and self.doubtful:
                await self._retry_doubtful()
            if retries and self._put_off:
                await self._retry_put_off()
        finally:
            self._is_busy = False
        return True

    def _take_requests(self) -> list[_Request]:
        requests: list[_Request] = []
        rows = size = 0
        while self._requests and rows < _MOST_ROWS and size < MOST_BYTES:
            if not (request := self._requests.popleft()).answer.done():
                requests.append(request)
                rows, size = rows + request.rows, size + request.size
        return requests

    def _take_offer(self, worker: Exchanger, requests: list[_Request]) -> Offer | None:
        # Never twice in a row, or a stream of cancels would keep the worker from its turn.
        self._has_hurried = not self._has_hurried and any(each.urgent for each in requests)
        if self._has_hurried:
            return worker.least_offer()
        may_claim = not self.doubtful or sum(map(len, self.doubtful)) < _MOST_DOUBTFUL
        return worker.offer(anyway=bool(requests), may_claim=may_claim)

    async def _write_group(self, requests: list[_Request], offer: Offer | None) -> None:
        worker = self.worker
        try:
            answers, reply, news = await self._commit(requests, offer)
        except StoreUnavailable as error:
            self._health.fails(self._name, error)
            self._is_cut_off, now = True, time.monotonic()
            _fail([request for request in requests if request.deadline < now], error)
            self._requests.extendleft(reversed(requests))
            if offer is not None and worker is not None:
                worker.take_back(offer)
            await asyncio.sleep(0.1)
        except Exception as error:
            await self._isolate(requests, offer, error)
        else:
            self._is_cut_off = False
            self._health.works(self._name)
            if offer is not None and reply is not None and worker is not None:
                self._health.works("worker")
                worker.receive(offer, reply)
            for request, answer in zip(requests, answers, strict=True):
                if answer is _RESERVED:
                    self._wait_for_application(request)
                elif not request.answer.done():
                    request.answer.set_result(answer)
            self._on_commit(news)

    async def _commit(
        self, requests: list[_Request], offer: Offer | None
    ) -> tuple[list[Any], Reply | None, News]:
        if self._beside and (written := await self._commit_blind(requests)) is not None:
            return written
        reports = () if offer is None else offer.reports
        roots = {report.root for report in reports if report.root != report.job}
        for request in requests:
            roots.update(request.roots)
        while True:
            try:
                return await self._store.write(
                    partial(_perform, requests, offer),
                    fence=any(request.fence for request in requests),
                    roots=roots,
                    synced=bool(requests or reports),
                    first=list if requests or offer is None else partial(first_queries, offer),
                    beside=self._beside,
                )
            except BrokenPlan as broken:
                await self._fail_broken(broken)

    async def _commit_blind(self, requests: list[_Request]) -> tuple[list[Any], None, News] | None:
        if not (requests and all(item.is_blind for r in requests for item in r.dispatches)):
            return None
        if (written := await self._store.write_blind(partial(_perform, requests, None))) is None:
            return None
        (answers, _, news), ids = written
        real = [
            [(Ref(ids[ref.id - 1], ref.token, ids[ref.id - 1]), True) for ref, _ in roots]
            for roots in answers
        ]
        return real, None, news

    async def _fail_broken(self, broken: BrokenPlan) -> None:
        """One plan's bad row must cost only that plan."""

        async def fail(tx: Tx) -> tuple[bool, News]:
            return await fail_broken(broken, tx), tx.news

        has_helped, news = await self._store.write(fail, roots=[broken.root])
        if not has_helped:
            raise InvalidState(f"this work's stored rows cannot be used ({broken}): delete it")
        self._on_commit(news)
        if self.worker is not None:
            self.worker.catch_up()

    async def _isolate(
        self, requests: list[_Request], offer: Offer | None, error: Exception
    ) -> None:
        """One bad item must not sink its group, so the group is halved until that stands alone."""
        worker = self.worker
        if requests and (offer is not None or len(requests) > 1):
            half = len(requests) // 2
            for part in filter(None, (requests[:half], requests[half:])):
                await self._write_group(part, None)
            if offer is not None and worker is not None:
                await self._write_group([], offer)
                worker.catch_up()
        elif offer is not None and worker is not None:
            reports, offer.reports = _apart_from_output(offer.reports)
            if isinstance(error, NewerFormat):
                self._health.fails("format", error)
                worker.stop_taking_work()
            else:
                self._health.fails("outcomes" if reports else "worker", error)
            worker.take_back(offer)
            if reports:
                self.doubtful.append(reports)
            else:
                await asyncio.sleep(0.1)
        elif not requests:
            self._health.fails(self._name, error)
            await asyncio.sleep(0.1)
        elif requests[0].deadline == math.inf and isinstance(error, StoreError):
            self._health.fails("requests", error)  # its caller would lose work by giving up
            self._put_off += requests
            self._retry_in(0.05)
        else:
            _fail(requests, error)

    def _wait_for_application(self, request: _Request) -> None:
        if time.monotonic() < request.deadline:
            self._put_off.append(request)
            self._retry_in(0.02)
        else:
            cause = "an open transaction has dispatched the same key, or an equal unique call"
            _fail([request], StoreUnavailable(f"{cause}: commit that first"))

    async def _retry_put_off(self) -> None:
        self._in_flight, self._put_off = [r for r in self._put_off if not r.answer.done()], []
        for request in self._in_flight:
            await self._write_group([request], None)
        if not self._put_off:
            self._health.works("requests")
        if self.worker is not None:
            self.worker.catch_up()

    async def _retry_doubtful(self) -> None:
        reports = self.doubtful[0]

        async def settle_apart(tx: Tx) -> News:
            await settle(reports, tx)
            return tx.news

        try:
            news = await self._store.write(settle_apart)
        except Exception as error:
            if isinstance(error, BrokenPlan):
                with contextlib.suppress(Exception):
                    return await self._fail_broken(error)
            self._health.fails("outcomes", error)
            half = 0 if isinstance(error, StoreUnavailable) else len(reports) // 2
            self.doubtful.popleft()
            self.doubtful.extend(part for part in (reports[:half], reports[half:]) if part)
            self._retry_in(0.005 if half and not isinstance(error, StoreError) else 0.05)
        else:
            self.doubtful.popleft()
            if not self.doubtful:
                self._health.works("outcomes")
            if self.worker is not None:
                self.worker.catch_up()
            self._on_commit(news)

    def _retry_in(self, pause: float) -> None:
        self._retry_at = self._loop.time() + pause
        self._loop.call_later(pause + 0.002, self.wake)


def _apart_from_output(reports: list[Report]) -> tuple[list[Report], list[Report]]:
    """Those that may be retried in any order, and those that their jobs' outcomes must follow."""
    latest = {(report.job, report.claim_id): report for report in reports}
    for report in reversed(reports):
        if report.output and (last := latest[report.job, report.claim_id]) is not report:
            last.output, report.output = [*report.output, *last.output], ()
    split: tuple[list[Report], list[Report]] = [], []
    for report in reports:
        split[report.what == "running" and bool(report.output)].append(report)
    return split


def _fail(requests: Collection[_Request], error: Exception) -> None:
    for request in requests:
        if not request.answer.done():
            request.answer.set_exception(error)


async def _perform(
    requests: list[_Request], offer: Offer | None, tx: Tx
) -> tuple[list[Any], Reply | None, News]:
    items = [item for request in requests for item in request.dispatches]
    names = [name for item in items if item.key or item.unique_key for name in item.names]
    waiting = []
    if names and (busy := await reserved(names, tx)):
        waiting = [r for r in requests if any(busy.intersection(i.names) for i in r.dispatches)]
        items = [item for r in requests if r not in waiting for item in r.dispatches]
    dispatched = await dispatch(items, tx) if items else []
    answers: list[Any] = []
    taken = 0
    for request in requests:
        if request.operation is not None:
            answers.append(await request.operation(tx))
        elif waiting and request in waiting:
            answers.append(_RESERVED)
        else:
            answers.append(dispatched[taken : (taken := taken + len(request.dispatches))])
    return answers, None if offer is None else await exchange(offer, tx), tx.news
