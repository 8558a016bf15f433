from ..plans.support import anyio_backend, script

__all__ = ["anyio_backend", "script"]
