"""`dashboard`."""

import errno
import os

from .._runtime.runtime import Runtime
from .database import with_client
from .errors import CommandError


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
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise
            problem = os.strerror(error.errno).lower()
            raise CommandError(f"cannot use port {port}: {problem}; give another --port") from None

    with_client(db, serve_it)
