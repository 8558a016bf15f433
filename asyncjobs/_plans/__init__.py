"""Plans: immutable descriptions of work, and their translation into rows to be."""
