"""The rules: which nodes of a tree change on which event. No SQL, no await, no clock."""

from . import kinds as kinds  # each kind registers itself
