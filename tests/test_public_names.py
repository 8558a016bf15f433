import inspect
import subprocess
import sys

import pytest

import asyncjobs
import asyncjobs.testing

NAMES = """
PREVIOUS AsyncJobsError Batch BlockingHandle Call Chain Context Debounce Failure Flow GiveUp Handle
HistoryEntry Inject InvalidArguments InvalidPlan InvalidState Job JobCancelled JobFailed JobStopped
KeyConflict Limit NotFound Ordered OutputEntry Plan Race Rate Retry Runtime Schedules Signal Sleep
Snapshot Snooze Stats Status Step StoreError StoreUnavailable Wait Workflow batch chain changed
collect current end fail flow job race run sleep step stop workflow
"""


def test_the_list_of_names_changes_only_on_purpose():
    assert asyncjobs.__all__ == NAMES.split()


@pytest.mark.parametrize("module", [asyncjobs, asyncjobs.testing])
def test_every_public_name_has_a_docstring(module):
    undocumented = []
    for name in module.__all__:
        public = getattr(module, name)
        members = vars(public).items() if inspect.isclass(public) else ()
        methods = [m for n, m in members if inspect.isfunction(m) and not n.startswith("_")]
        undocumented += [each for each in (public, *methods) if not each.__doc__]
    assert undocumented == []


def test_importing_loads_no_optional_part():
    code = "import sys, asyncjobs; asyncjobs.Runtime('unused.db'); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    heavy = "typer rich starlette jinja2 asyncpg pydantic opentelemetry structlog cronsim"
    assert loaded & set(heavy.split()) == set()


async def test_a_job_runs(runtime):
    assert await runtime.run(double(21)) == 42


@asyncjobs.job
async def double(number: int) -> int:
    return 2 * number
