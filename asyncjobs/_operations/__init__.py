"""Changing the store, written once for every database: load, apply the rules, save in bulk."""
