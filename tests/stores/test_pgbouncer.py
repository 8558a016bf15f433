"""Real PgBouncer in transaction mode, with fewer server connections than clients."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from asyncjobs import Runtime, StoreError, batch, chain
from asyncjobs._stores import presence

from ..conftest import skip_unless_in_ci
from ..crashes.tools import JOBS, echo, hold, note, release, sql
from ..support.postgres import free_port, unprivileged_user
from ..support.waiting import until
from ..support.workers import kill
from .opening import AWKWARD, awkward_text_read_back, opened

SETTINGS = """
[databases]
app = host=127.0.0.1 port={server} dbname={database} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
"""


@pytest.fixture
async def pooled(postgres):
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        skip_unless_in_ci("PgBouncer was not found: `apt-get install pgbouncer`")
    port, database = free_port(), postgres.new_database().rpartition("/")[2]

    def is_listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(SETTINGS.format(server=postgres.port, database=database, port=port))
        process = subprocess.Popen([program, "-q", settings], user=unprivileged_user())
        try:
            await until(is_listening)
            yield f"postgresql://postgres@127.0.0.1:{port}/app"
        finally:
            kill(process)


async def test_work_cancels_and_rescues_pass_through_it(pooled, workers, ledger, monkeypatch):
    monkeypatch.setattr(presence, "LEASE", 0.5)
    victim = await workers.start(pooled, module=JOBS, lease=0.5)
    async with Runtime(pooled, work=False) as client:
        held, doomed = await client.dispatch_many([hold(ledger.path, name) for name in "ab"])
        await ledger.has("start", 2)
        async with Runtime(pooled) as survivor:
            chains = batch(chain(echo(0), echo(n)) for n in range(100))
            assert await client.run(chains.then(note(ledger.path, "then"))) == list(range(100))
            await doomed.cancel()
            assert (await doomed.wait()).status == "cancelled"
            assert len(ledger.lines("start")) == 2

            kill(victim)
            release(ledger)
            assert await held == os.getpid()
            assert survivor.healthy and client.healthy and ledger.lines("then") == ["then"]

    async with opened(pooled) as store:
        assert await awkward_text_read_back(store) == AWKWARD * 2
    assert sql(pooled, "SHOW enable_seqscan") == ["on"]  # no setting outlasts its transaction

    with pytest.raises(StoreError, match=r"the database.*in the URL"):
        await Runtime(pooled + "_typo").__aenter__()
    with pytest.raises(StoreError, match=r"search_path.*options in the URL"):
        await Runtime(pooled + "?schema=jobs").__aenter__()
