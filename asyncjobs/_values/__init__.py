"""Arguments and results: to JSON and back, guided by annotations."""
