"""What applications hold: the runtime, its handles, and the loops behind them."""
