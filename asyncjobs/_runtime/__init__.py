"""What applications hold: the runtime, and its life from start to shutdown."""
