"""Stores hold only what differs between databases. `base` says what that is."""
