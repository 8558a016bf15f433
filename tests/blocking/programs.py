"""Blocking programs, each run as a process: `python -m tests.blocking.programs NAME DB`."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil

from asyncjobs import Runtime, job


@job
async def double(n: int) -> int:
    return 2 * n


def round_trips(runtime, numbers):
    ids = [runtime.dispatch_sync(double(n)) for n in numbers]
    assert [runtime.get_sync(id).result(60) for id in ids] == [2 * n for n in numbers]


def fifty_threads(runtime):
    import resource

    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    together = threading.Barrier(50)

    def one(n):
        together.wait()
        round_trips(runtime, range(n, 300, 50))

    with ThreadPoolExecutor(50) as pool:
        list(pool.map(one, range(50)))
    assert psutil.Process().num_fds() < 30


def forks_while_threads_dispatch(runtime):
    round_trips(runtime, [0])
    done = threading.Event()

    def keep_dispatching():
        while not done.is_set():
            round_trips(runtime, range(5))

    with ThreadPoolExecutor(3) as pool:
        busy = [pool.submit(keep_dispatching) for _ in range(3)]
        try:
            for n in range(4):
                if not (child := os.fork()):
                    try:
                        round_trips(runtime, [n])
                        os._exit(0)
                    finally:
                        os._exit(1)
                assert os.waitpid(child, 0)[1] == 0
        finally:
            done.set()
        for each in busy:
            each.result()
    if not (child := os.fork()):
        round_trips(runtime, [1])
        return  # and so through Python's own way out, which must leave the parent's store alone
    assert os.waitpid(child, 0)[1] == 0
    round_trips(runtime, [2])


def flask_application(db):
    from flask import Flask

    app, runtime = Flask(__name__), Runtime(db)
    round_trips(runtime, [0])  # with --preload, its connections are open at the fork

    @app.post("/double/<int:n>")
    def start(n):
        return runtime.dispatch_sync(double(n))

    @app.get("/result/<id>")
    def read(id):
        return {"result": runtime.get_sync(id).result(timeout=60)}

    return app


if __name__ == "__main__":
    from . import programs  # under the name that its jobs have in the worker

    getattr(programs, sys.argv[1])(Runtime(sys.argv[2]))
