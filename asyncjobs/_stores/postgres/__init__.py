"""PostgreSQL: one database that any number of machines share."""
