"""A seeded campaign of faults against real workers, judged from a ledger: `make torture`."""
