"""A PostgreSQL server that loses its latest commits, as an asynchronous failover does."""

import shutil

from .postgres import Postgres


class LaggingPostgres(Postgres):
    def let_standby_fall_behind(self):
        """Nothing that is committed after this has returned survives the next `fail_over`."""
        options = "--checkpoint=fast", "--no-sync", "--no-manifest", "--wal-method=stream"
        self._run("pg_basebackup", "-D", "standby", "-d", self.url, *options)

    def fail_over(self):
        """The standby takes over, at the same address."""
        self.stop("immediate")
        shutil.rmtree(self.folder / "data")
        (self.folder / "standby").rename(self.folder / "data")
        self.start()
