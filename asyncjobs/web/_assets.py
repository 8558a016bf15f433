"""The style sheet, the script and the icon, served from memory."""

import functools
import zlib
from importlib.resources import files
from typing import NamedTuple

from ._http import Reply

_TYPES = {
    "dashboard.css": "text/css",
    "dashboard.js": "text/javascript",
    "idiomorph.min.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}


class Asset(NamedTuple):
    reply: Reply
    version: int
    """Goes in its URL, so that a browser can keep it until it changes."""


@functools.cache
def assets() -> dict[str, Asset]:
    folder, keep = files(__package__) / "static", {"Cache-Control": "private, max-age=31536000"}
    bodies = {name: (folder / name).read_bytes() for name in _TYPES}
    return {
        name: Asset(Reply(200, body, _TYPES[name], keep), zlib.crc32(body))
        for name, body in bodies.items()
    }
