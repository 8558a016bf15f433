"""How a node is named from outside. Its id alone may come again after a failover; its token not."""

import re

import msgspec


class Ref(msgspec.Struct, frozen=True, gc=False):
    """What a handle knows of its node."""

    id: int
    token: int
    root: int


def public_id(id: int, token: int) -> str:
    return f"{id:x}-{token % 2**64:016x}"


def parse_public_id(text: str) -> tuple[int, int] | None:
    match = re.fullmatch(r"([0-9a-f]{1,15})-([0-9a-f]{16})", text.strip().lower())
    if match is None:
        return None
    return int(match[1], 16), int.from_bytes(bytes.fromhex(match[2]), signed=True)
