"""Errors that are the user's to mend. Each is shown as one line."""

from .._base.errors import AsyncJobsError
from .._base.masking import masked_text
from .._base.text import printable


class CommandError(Exception):
    """A command cannot do what was asked. The message names the cause and the remedy."""


EXPECTED = (CommandError, AsyncJobsError, ValueError, OSError)
"""The runtime refuses a bad name or option with a `ValueError`. Any other error is a bug."""


def one_line(problem: object) -> str:
    """A message may quote a database's URL that was typed in the wrong place."""
    text = " ".join(line.strip() for line in str(problem).split("\n"))
    return printable(masked_text(text))
