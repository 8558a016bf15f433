"""asyncjobs beside huey and pgqueuer, with every commit synced on all sides.

Each system is a module with `client(db)`, a context manager that yields what it can do, and
`work(db, on_job, begin)`, which is a worker that calls `on_job` in each job that does nothing.
"""
