"""The lines that waiting nodes stand in, each ordered by priority and then by age.

A line is a prefix and a name. Jobs have one for each queue and job name, so that a worker finds
those it can run without passing over any that it cannot.
"""

from typing import Final

BACKOFF: Final = "b"
DELAYED: Final = "d"
GATED: Final = "g"
HELD: Final = "h"
# These two sort last, so that one range of the index holds all that can be claimed.
READY: Final = "r"
SUSPECT: Final = "s"

SEPARATOR: Final = "\t"  # no queue's name has one


def job_line(prefix: str, queue: str, name: str) -> str:
    return f"{prefix}{queue}{SEPARATOR}{name}"


def parse_job_line(line: str) -> tuple[str, str, str]:
    """The prefix, the queue and the job's name."""
    queue, _, name = line[1:].partition(SEPARATOR)
    return line[0], queue, name


def held_line(root: int) -> str:
    return f"{HELD}{root}"
