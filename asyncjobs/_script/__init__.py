"""`asyncjobs.run`: a plan from start to end, with signals and live progress."""
