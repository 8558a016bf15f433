"""asyncjobs: durable jobs, chains, batches and flows for asyncio, with no server to run."""

from ._base.errors import (
    AsyncJobsError,
    GiveUp,
    InvalidArguments,
    InvalidPlan,
    InvalidState,
    JobCancelled,
    JobFailed,
    JobStopped,
    KeyConflict,
    NotFound,
    Retry,
    Snooze,
    StoreError,
    StoreUnavailable,
)
from ._base.snapshot import Failure, HistoryEntry, OutputEntry, Snapshot, Status
from ._base.stats import Stats
from ._client.handle import Handle
from ._client.schedules import Schedules
from ._plans.collect import collect
from ._plans.containers import Batch, Chain, batch, chain
from ._plans.controls import Debounce, Limit, Ordered, Rate
from ._plans.flow import Flow, Step, end, fail, flow, step, stop
from ._plans.job import Call, Job, job
from ._plans.plan import Plan
from ._plans.race import Race, race
from ._plans.waiting import Signal, Sleep, Wait, sleep
from ._plans.workflow import Workflow, workflow
from ._runtime.blocking import BlockingHandle
from ._runtime.context import Context, current
from ._runtime.runtime import Runtime
from ._script.runner import run
from ._values.markers import PREVIOUS, Inject
from ._worker.workflows.context import changed

__all__ = [
    "PREVIOUS",
    "AsyncJobsError",
    "Batch",
    "BlockingHandle",
    "Call",
    "Chain",
    "Context",
    "Debounce",
    "Failure",
    "Flow",
    "GiveUp",
    "Handle",
    "HistoryEntry",
    "Inject",
    "InvalidArguments",
    "InvalidPlan",
    "InvalidState",
    "Job",
    "JobCancelled",
    "JobFailed",
    "JobStopped",
    "KeyConflict",
    "Limit",
    "NotFound",
    "Ordered",
    "OutputEntry",
    "Plan",
    "Race",
    "Rate",
    "Retry",
    "Runtime",
    "Schedules",
    "Signal",
    "Sleep",
    "Snapshot",
    "Snooze",
    "Stats",
    "Status",
    "Step",
    "StoreError",
    "StoreUnavailable",
    "Wait",
    "Workflow",
    "batch",
    "chain",
    "changed",
    "collect",
    "current",
    "end",
    "fail",
    "flow",
    "job",
    "race",
    "run",
    "sleep",
    "step",
    "stop",
    "workflow",
]

# Tracebacks and reprs show the names that users import.
for _name in __all__:
    if isinstance(_public := globals()[_name], type) and issubclass(_public, Exception):
        _public.__module__ = __name__
