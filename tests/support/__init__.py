"""What tests share: a PostgreSQL server, worker processes, and ways to wait for an event."""
