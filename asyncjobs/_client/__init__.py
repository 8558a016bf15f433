"""Using a store without running jobs: dispatching, handles, and the loops behind them."""
