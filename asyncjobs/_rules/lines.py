"""The lines that waiting nodes stand in, each ordered by priority and then by age.

A line is a prefix and a name. Jobs have one for each queue and job name, so that a worker finds
those it can run without passing over any that it cannot.
"""

from typing import Final

BACKOFF: Final = "b"
DELAYED: Final = "d"
GATED: Final = "g"
STOPPED: Final = "h"
SIGNAL: Final = "m"

# The lines that workers take from sort last, so that one range of the index holds them all.
PARKED: Final = "p"  # sent away from a gate, as no worker would start them; taken to queue anew
ADMITTED: Final = "q"  # ready, and holding permits
READY: Final = "r"
SUSPECT: Final = "s"  # ready, and suspected of crashing workers
LAST_CHANCE: Final = "t"  # ready, and one crash away from failing
UNDER_WAY: Final = "u"  # ready, and a step of a workflow, which goes before others of its priority

_SEPARATOR: Final = "\t"  # no queue's name has one


def job_line(prefix: str, queue: str, name: str) -> str:
    return f"{prefix}{queue}{_SEPARATOR}{name}"


def parse_job_line(line: str) -> tuple[str, str, str]:
    """The prefix, the queue and the job's name."""
    queue, _, name = line[1:].partition(_SEPARATOR)
    return line[0], queue, name


def stopped_line(root: int) -> str:
    return f"{STOPPED}{root}"


def signal_line(root: int, signal: str) -> str:
    return f"{SIGNAL}{root}{_SEPARATOR}{signal}"
