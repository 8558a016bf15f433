"""`current()`, as type checkers see it. The worker that supplies it knows of no `Runtime`."""

from typing import TYPE_CHECKING

from .._worker import context
from .runtime import Runtime

if TYPE_CHECKING:

    class Context(context.Context):
        """The running job's view of itself, from `current()`."""

        @property
        def runtime(self) -> Runtime:
            """The runtime that runs the job."""

    def current() -> Context:
        """The context of the job that is running here: in its task, its thread or its process."""

else:
    Context, current = context.Context, context.current
