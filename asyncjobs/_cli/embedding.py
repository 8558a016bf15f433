"""How the user calls the command line, for its help and for the commands that it suggests."""

import functools
import re
from typing import Any

_SUGGESTION = re.compile(r"(?<=[ `])asyncjobs (\w+)([^`\n]*)")
_SUPPLIED = re.compile(r" --db \S+| *(export ASYNCJOBS_DB=|asyncjobs new ).*\n")

_embedded_as: str | None = None
_takes_app: dict[str, bool] = {}


def embed(group: Any, program: str, app: str) -> None:
    """Make the commands part of another program, which supplies their APP and their database."""
    global _embedded_as
    _embedded_as = program
    del group.commands["new"]  # the file that it writes has a runtime of its own
    for name, command in group.commands.items():
        parameters = {each.name: each for each in command.params}
        _takes_app[name] = "app" in parameters
        if "app" in parameters:
            command.params.remove(parameters["app"])
            command.callback = functools.partial(command.callback, app=app)
        if "db" in parameters:
            parameters["db"].hidden = True
    for command in (group, *group.commands.values()):
        command.help = as_invoked(command.help or "")
        command.epilog = as_invoked(_SUPPLIED.sub("", command.epilog or ""))


def as_invoked(text: str) -> str:
    """Text that suggests commands, with those as the user must type them."""
    return text if _embedded_as is None else _SUGGESTION.sub(_reworded, text)


def _reworded(suggestion: re.Match[str]) -> str:
    name, rest = suggestion.groups()
    if name not in _takes_app and name != "COMMAND":
        return suggestion[0]
    if _takes_app.get(name):
        rest = re.sub(r"^ \S+", "", rest)
    return f"{_embedded_as} {name}{rest}"
