"""Random plans of every kind, held to the manual's promises after each random move.

Undo and workflows have too many histories for an exact reference, so this checks invariants.
For more seeds than the suite runs: `python -m tests.model.promises FIRST LAST [DB]`.
"""
