"""`new`: a job and its test."""

import importlib.util
import keyword
import re
import sys
from pathlib import Path

from .._base.system import shell_word
from .._plans.job import module_name_of
from .errors import CommandError
from .output import say

_JOB = '''\
"""The {name} job, and the runtime that stores and runs it."""

import os

from asyncjobs import Runtime, current, job

runtime = Runtime(os.environ.get("ASYNCJOBS_DB", "jobs.db"))


@job  # or with options, such as @job(retries=3, timeout=60, queue="mail")
async def {name}(name: str = "world") -> str:
    if not name:
        raise ValueError("the name is empty")
    current().log.info("greeting", name=name)
    return f"Hello, {{name}}!"
'''

_TEST = """\
import pytest

import asyncjobs
from {module} import {name}


def test_it_greets_by_name():
    assert asyncjobs.run({name}("Ada")) == "Hello, Ada!"


def test_it_fails_without_a_name():
    with pytest.raises(asyncjobs.JobFailed, match="the name is empty"):
        asyncjobs.run({name}(""))
"""

# Names that the two files need for something else, or that pytest would take for its own.
_TAKEN = re.compile(r"job|runtime|current|pytest|conftest|test.*|str|__.*")


def scaffold(given: str) -> None:
    path = Path(given)
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[- ]", "_", path.name.removesuffix(".py")).lower()
    if not name.isidentifier() or keyword.iskeyword(name):
        raise CommandError(f"{given!r} cannot name a Python function: try one like send_report")
    job, test = path.with_name(f"{name}.py"), path.with_name(f"test_{name}.py")
    for file in (job, test):
        if file.exists() or file.is_symlink():
            raise CommandError(f"{file} exists already: choose another name, or remove it")
    module = module_name_of(job)[1]
    if _TAKEN.fullmatch(name) or (module == name and _is_a_module(name)):
        raise CommandError(f"the name {name!r} is in use by Python or a library: try run_{name}")

    job.parent.mkdir(parents=True, exist_ok=True)
    for file, template in ((job, _JOB), (test, _TEST)):
        with file.open("x", encoding="utf-8") as out:
            out.write(template.format(name=name, module=module))
        say(f"Created {file}", "green")
    app = shell_word(str(job))
    print()
    say(f"Dispatch it:  asyncjobs dispatch {app} {name} name=Ada")
    say(f"Run it:       asyncjobs work {app}")
    say(f"Test it:      pytest {shell_word(str(test))}")


def _is_a_module(name: str) -> bool:
    if name in sys.stdlib_module_names:
        return True
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.origin is not None  # a mere folder has no origin
