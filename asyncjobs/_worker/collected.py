"""One attempt at several calls of a collected job, each of which has its own outcome."""

import threading
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from anyio import CancelScope
from msgspec.structs import replace

from .._base.errors import InvalidArguments, InvalidState
from .._client.handle import Handle
from .._operations.claim import Claims, ClaimStatus
from .._plans.collect import CollectedJob
from .._plans.gates import for_group
from .._rules.attempts import Report, What
from .._rules.gates import collect_gate
from .._rules.node import Node
from .arguments import fetch_arguments
from .attempt import Attempt
from .live_context import LiveContext
from .outcomes import Hopeless

if TYPE_CHECKING:
    from .worker import Worker


class CollectedAttempt(Attempt):
    """It has the slot, the task and the timeout. Its `calls` only keep their outcomes."""

    job: CollectedJob[Any, Any]

    def __init__(self, worker: Worker, node: Node, pools: tuple[str, ...], claims: Claims) -> None:
        super().__init__(worker, node, pools, claims)
        nodes = sorted([node, *claims.collected.get(node.id, ())], key=lambda each: each.id)
        self.calls = [Attempt(worker, each, pools, claims) for each in nodes]
        self._items: dict[Attempt, Any] = {}
        """What the function gets, by call."""
        self.listed: list[Attempt] = []
        """The calls in the order of the function's list."""
        self.emitting, self.has_emitted = threading.Lock(), False
        self._outcomes: dict[Attempt, Report] = {}
        self._context = _CollectedContext(self)

    def start(self) -> None:
        """In no batch's group, as its calls may be of many."""
        self.group = self.worker.group.join(None)
        self._own_scopes = {self.node.id: CancelScope()}
        self.group.start(self._run, self.node.name)

    def obey(self, roots: Collection[int] | None, statuses: Mapping[int, ClaimStatus]) -> bool:
        """The function is interrupted once no call wants it. False if every claim is lost."""
        for call in self.calls:
            node, status = call.node, statuses.get(call.node.id)
            if roots is not None and node.top.id not in roots:
                continue
            if status is None or status.claim_id != node.claim_id:
                call.reason, self.is_unwanted = "lost", True
            elif not status.may_start:
                call.reason, self.is_unwanted = "cancel" if status.interrupted else None, True
        reasons = {call.reason for call in self.calls}
        if "cancel" in reasons and None not in reasons:
            self.interrupt("cancel")
        return reasons != {"lost"}

    def parts(self, report: Report) -> Sequence[tuple[Attempt, Report]]:
        has_news = report.progress or report.message is not None or self.has_emitted
        if report.what == "running" and not has_news:
            return [(self, report)]  # about the permits, which are its own
        return [(call, self._outcome_of(call, report)) for call in self.calls]

    def _outcome_of(self, call: Attempt, whole: Report) -> Report:
        what: What = whole.what
        if what not in ("running", "unstarted"):
            if call.reason is not None:
                return call.report("interrupted")
            if call in self._outcomes and (what == "completed" or call not in self._items):
                return self._outcomes[call]
            if self.error is not None:
                return call._report_of(self._raised)
        report = call.report(what)
        report.progress, report.message = whole.progress, whole.message
        return report

    async def _perform(self) -> Report:
        """An item that no longer fits fails by itself. One with another key goes to its gate."""
        for call in self.calls:
            try:
                args, kwargs = self.job.signature.spread(await fetch_arguments(call))
            except InvalidArguments as error:
                self._outcomes[call] = call._report_of(Hopeless(error))
                continue
            [item] = *args, *kwargs.values()
            if (report := self._unless_in_its_group(call, item)) is None:
                self._items[call] = item
            else:
                self._outcomes[call] = report
        # The permits are those of one call. If that gives them back unused, the rest have none.
        if any(c.node is self.node and r.what == "unstarted" for c, r in self._outcomes.items()):
            self._outcomes |= {call: call.report("unstarted") for call in self._items}
            self._items.clear()
        self.listed = [*self._items]
        return await super()._perform() if self._items else self.report("completed")

    def _unless_in_its_group(self, call: Attempt, item: object) -> Report | None:
        collecting, gate = self.job.collecting, collect_gate(call.node)
        if gate is None or collecting.key is None or not call.node.spec.previous:
            return None
        try:
            own = for_group(gate, self.job.group_of(item), collecting)
        except Exception as error:
            return call._report_of(Hopeless(error))
        return None if own.name == gate.name else replace(call.report("unstarted"), gathers_at=own)

    async def _arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        signature = self.job.signature
        return signature.spread({signature.names[0]: [*self._items.values()]})

    async def _returned(self, value: Any) -> Report:
        self._check_return()
        count = len(self._items)
        results = [None] * count if value is None and not self.job.has_results else value
        if not isinstance(results, list | tuple) or len(results) != count:
            got = len(results) if isinstance(results, list | tuple) else type(results).__name__
            raise ValueError(
                f"{self.node.name} got {count} items and returned {got}: "
                "return a list with a result or an exception for each, in order"
            )
        for call, result in zip(self._items, results, strict=True):
            try:
                if isinstance(result, BaseException):
                    report = call._report_of(result)
                else:
                    report = await call._returned(result)
                    report.exit_status = self.context.exit_status
            except Hopeless as error:
                report = call._report_of(error)
            self._outcomes[call] = report
        return self.report("completed")

    def _report_of(self, error: BaseException) -> Report:
        report = super()._report_of(error)
        self._raised = error if isinstance(error, Hopeless) else self.error or error
        return report


class _CollectedContext(LiveContext):
    """Of the first call, but for what would be wrong for the others."""

    _attempt: CollectedAttempt

    @property
    def batch(self) -> Handle[Any] | None:
        return None

    def _emit(self, value: str, item: int | None) -> None:
        attempt = self._attempt
        if item is None or item >= len(attempt.listed):
            raise InvalidArguments(
                "a collected job's items may be of several plans, so say whose output this is: "
                f"write emit(value, item=i), with i from 0 to {len(attempt.listed) - 1}"
            )
        with attempt.emitting:  # a call's context is made at its first use
            attempt.listed[item].context._output.append(value)
        attempt.has_emitted = True
        self._progressed()

    async def _store(self, checkpoint: str) -> None:
        raise InvalidState("a collected job has no checkpoint: its next attempt has other items")
