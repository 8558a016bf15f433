"""The worker: runs claimed jobs in nested task groups that mirror the stored tree."""
