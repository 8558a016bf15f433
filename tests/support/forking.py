"""Processes that start in milliseconds, as forks of one that has done the imports.

Run as a module, this is that one. It has never opened a runtime, and knows no job.
"""

import atexit
import contextlib
import functools
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

PRELOADED = (
    "anyio._backends._asyncio",
    "asyncjobs._runtime.session",
    "asyncjobs._stores.postgres.store",
    "asyncjobs._stores.sqlite.store",
    "pytest",
)


class Forked:
    """`python -m MODULE ARGUMENTS` in a session of its own, with as much of `Popen` as tests use.

    It has this process's environment and stderr as they are now.
    """

    def __init__(self, module, *arguments):
        reading, writing = os.pipe()
        order = json.dumps([module, arguments, dict(os.environ)]) + "\n"
        socket.send_fds(_server(), [b"!"], [writing, 2])
        _server().sendall(order.encode())
        os.close(writing)
        self.stdout = os.fdopen(reading, "rb")
        self.pid = int(self.stdout.readline())

    def send_signal(self, number):
        if self.stdout.closed:  # its pid may be another's by now
            return
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def wait(self):
        while psutil.pid_exists(self.pid):
            time.sleep(0.002)


@functools.cache
def _server():
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-m", __name__]
        process = subprocess.Popen(command, cwd=Path(__file__).parents[2], stdin=theirs)
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours


def _reap(*_):
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _serve():
    """Returns only in a child, with the module that it is to run."""
    for name in PRELOADED:
        importlib.import_module(name)
    gc.freeze()  # or each child's collector would copy every page
    signal.signal(signal.SIGCHLD, _reap)
    with socket.socket(fileno=os.dup(0)) as tests:
        while streams := socket.recv_fds(tests, 1, 2)[1]:
            with tests.makefile("rb") as orders:
                module, sys.argv[1:], environment = json.loads(orders.readline())
            if os.fork() == 0:
                _become_child(streams, environment)
                return module
            for stream in streams:
                os.close(stream)
    sys.exit()


def _become_child(streams, environment):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setsid()
    for number, stream in enumerate([os.open(os.devnull, os.O_RDONLY), *streams]):
        os.dup2(stream, number)
        os.close(stream)
    os.environ.clear()
    os.environ.update(environment)
    os.write(1, b"%d\n" % os.getpid())


if __name__ == "__main__":
    runpy.run_module(_serve(), run_name="__main__", alter_sys=True)
