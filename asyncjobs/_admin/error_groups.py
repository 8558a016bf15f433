"""Failed jobs, counted by their cause."""

from dataclasses import dataclass, field

from .._base.snapshot import Failure
from .._queries.jobs import error_pattern, last_change
from .._queries.loading import Loader
from .._queries.secrets import masked_errors
from .._rules.node import Node
from .search import PAGE, TimedSearch


@dataclass
class ErrorGroup:
    """Failed jobs of one name whose errors differ only in numbers and ids."""

    name: str
    pattern: str
    example: Failure
    count: int = 0
    latest: int = 0


@dataclass
class ErrorGroups:
    by_cause: dict[tuple[str, str], ErrorGroup] = field(default_factory=dict)
    total: int = 0

    async def add(self, search: TimedSearch, most: int) -> None:
        """The next failures of a search, until there are about `most`."""

        async def look(tree: Loader, jobs: list[Node]) -> list[tuple[Node, Failure | None]]:
            errors = await masked_errors(tree, [(job, job.state.error) for job in jobs])
            return list(zip(jobs, errors, strict=True))

        while self.total < most and search.goes_on:
            for job, error in await search.step(look, PAGE):
                if error is not None:
                    cause = job.name, error_pattern(error)
                    group = self.by_cause.setdefault(cause, ErrorGroup(*cause, error))
                    group.count += 1
                    group.latest = max(group.latest, last_change(job))
                    self.total += 1

    def largest_first(self) -> list[ErrorGroup]:
        return sorted(self.by_cause.values(), key=lambda group: -group.count)
