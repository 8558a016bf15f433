"""A PostgreSQL server that loses its latest commits, as an asynchronous failover does."""

import shutil
from unittest import mock

from .postgres import Postgres, free_port


class LaggingPostgres(Postgres):
    def let_standby_fall_behind(self):
        """What was committed before this call survives `fail_over`, and nothing after it does."""
        options = "--checkpoint=fast", "--no-sync", "--no-manifest", "--wal-method=stream"
        self._run("pg_basebackup", "-D", "standby", "-d", self.url, *options)

    def fail_over(self, inspect=None):
        """The standby takes over the address. First `inspect(url)` has it to itself."""
        self.stop("immediate")
        shutil.rmtree(self.folder / "data")
        (self.folder / "standby").rename(self.folder / "data")
        if inspect is not None:
            private_url = self.url.replace(f":{self.port}/", f":{(port := free_port())}/")
            with mock.patch.object(self, "port", port):
                self.start()
            inspect(private_url)
            self.stop("immediate")
        self.start()
