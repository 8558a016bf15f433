"""JOB: a full name, or an unambiguous end of one."""

from collections.abc import Collection, Iterable
from typing import Any

from .._base.text import label, nearest
from .._plans.job import Job, known_jobs
from .errors import CommandError

_MOST_NAMES = 8


def find_job(given: str) -> Job[..., Any]:
    """Among those that the application has defined."""
    jobs = {known_jobs[name] for name in _names_meant_by(given, known_jobs)}
    if len(jobs) > 1:
        raise _ambiguous(given, sorted(job.name for job in jobs))
    if not jobs:
        names = sorted(name if "." in given else name.rpartition(".")[2] for name in known_jobs)
        raise CommandError(f"the application has no job {given!r}; {nearest(given, names)}")
    return jobs.pop()


def _ambiguous(given: str, names: Iterable[str]) -> CommandError:
    return CommandError(f"{given!r} is ambiguous: write {' or '.join(names)}")


def full_name(given: str | None, names: Collection[str]) -> str | None:
    """A name that matches none of the stored ones stays as it is, and selects nothing."""
    if given is None:
        return None
    if len(meant := _names_meant_by(given, names)) > 1:
        raise _ambiguous(given, meant)
    return meant[0] if meant else label(given, "JOB")


def none_for_job(job: str | None, names: Collection[str]) -> str:
    """The end of a sentence that says that nothing was found. It helps with a misspelt name."""
    if job in names or not names:
        return f"{for_job(job)}."
    others = ", ".join(sorted(names)[:_MOST_NAMES]) + ", ..." * (len(names) > _MOST_NAMES)
    return f"{for_job(job)}, only for {others}."


def for_job(job: str | None) -> str:
    return "" if job is None else f" for {job}"


def _names_meant_by(given: str, names: Collection[str]) -> list[str]:
    """The full name, or else each that ends in it: `send` and `mail.send` mean `a.mail.send`."""
    return [given] if given in names else sorted(n for n in names if n.endswith(f".{given}"))
