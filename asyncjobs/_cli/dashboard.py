"""`dashboard`."""

import errno

from .._runtime.runtime import Runtime
from .database import with_client
from .errors import CommandError

_PORT_PROBLEMS = {errno.EADDRINUSE: "address already in use", errno.EACCES: "permission denied"}


def dashboard(db: str | None, port: int) -> None:
    try:
        from ..web._standalone import serve
    except ImportError as error:  # without the `web` extra, its message has the remedy
        raise CommandError(str(error)) from None

    def announce(url: str) -> None:
        print(f"The dashboard is at {url}", flush=True)

    async def serve_it(runtime: Runtime) -> None:
        try:
            await serve(runtime, port=port, announce=announce)
        except OSError as error:
            if (problem := _PORT_PROBLEMS.get(error.errno or 0)) is None:
                raise
            raise CommandError(f"cannot use port {port}: {problem}; give another --port") from None

    with_client(db, serve_it)
