"""The rules by themselves: no store, no worker, no loop and no clock."""
