from ..cli.conftest import anyio_backend, start

__all__ = ["anyio_backend", "start"]
