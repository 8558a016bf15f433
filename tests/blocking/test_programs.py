import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from ..support.workers import ROOT
from . import programs

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and ulimit")


@pytest.mark.parametrize("name", ["fifty_threads", "forks_while_threads_dispatch"])
def test_program(name, db, worker):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-m", programs.__name__]
    done = subprocess.run([*command, name, db], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_flask_under_gunicorn_with_preload(db, worker):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, descriptor = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        options = f"--preload --no-control-socket -w 2 --threads 4 -b fd://{descriptor}".split()
        app = f"{programs.__name__}:flask_application({db!r})"
        server = subprocess.Popen(
            [sys.executable, "-m", "gunicorn", *options, app], cwd=ROOT, pass_fds=[descriptor]
        )

    def round_trip(n):
        return http.get(f"/result/{http.post(f'/double/{n}').text}").json()["result"]

    try:
        with (
            httpx.Client(base_url=url, timeout=60, trust_env=False) as http,
            ThreadPoolExecutor(8) as pool,
        ):
            assert list(pool.map(round_trip, range(24))) == list(range(0, 48, 2))
    finally:
        server.terminate()
        assert server.wait() == 0
