"""The base of what is stored as JSON in a row."""

import msgspec


class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """A field that this version does not know is refused: it would be a newer version's."""
