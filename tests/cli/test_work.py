import os
import re
import signal

import pytest

from ..support.ledger import record
from ..support.system import ask_to_stop
from ..support.waiting import until
from .app import (
    APP,
    block_loop,
    block_thread,
    bounce,
    delegate,
    deliver,
    hold,
    note,
    terminate_a_fork,
)
from .conftest import on_sqlite, statuses

OWN_SET_UP = """
import logging, structlog
from asyncjobs import Runtime, job
{}
runtime = Runtime("jobs.db")
@job(name="shop.mail.deliver")
async def deliver(): ...
"""


async def test_it_logs_json_and_serves_only_its_queues_in_order(start, db, client, ledger):
    queued = [note(ledger.path, queue).options(queue=queue) for queue in ("low", "high", "other")]
    *_, other, failing = await client.dispatch_many([*queued, bounce().options(queue="low")])
    worker = start("work", APP, "--queue=high,low", "--concurrency=1", "--stop-when-empty", db=db)
    assert (await worker.result())[:2] == (0, "")
    assert ledger.lines() == ["high", "low"] and (await other.snapshot()).status == "pending"
    [failed] = worker.events("job_failed")
    assert (failed["id"], failed["level"], failed["pid"]) == (failing.id, "error", worker.pid)
    assert "Traceback" in failed["exception"] and failed["timestamp"]
    assert len(worker.events("job_completed")) == 2


@on_sqlite
async def test_a_terminal_gets_one_harmless_line_for_each_job(start, db, client):
    good, bad = await client.dispatch_many([deliver("\x1b[2J"), bounce("[b]two\nlines\x1b[2J")])
    ours, theirs = os.openpty()
    with open(ours, "rb", 0) as terminal, open(theirs, "wb") as screen:
        worker = start("work", APP, "--stop-when-empty", db=db, stderr=screen)
        assert (await worker.result()).status == 0
        shown = b""
        while b"worker_stopped" not in shown:
            shown += terminal.read(65536)
    assert b"\x1b[32mcompleted" in shown and b"\x1b[2J" not in shown
    lines = re.sub(r"\x1b\[\d+m", "", shown.decode()).splitlines()
    [failed] = [line for line in lines if bad.id in line]
    assert failed.split()[1:4] == ["failed", "shop.mail.bounce", bad.id]
    assert failed.endswith(r"RuntimeError: [b]two\nlines\x1b[2J")
    assert [line.split()[1] for line in lines if good.id in line] == ["info", "completed"]


@on_sqlite
@pytest.mark.parametrize(
    "set_up",
    [
        "structlog.configure([lambda _, __, e: 'mine ' + e['event']])",
        "logging.basicConfig(level='INFO', format='mine %(message)s')",
    ],
)
async def test_an_applications_own_logging_stands(start, client, tmp_path, set_up):
    (tmp_path / "own.py").write_text(OWN_SET_UP.format(set_up))
    await client.dispatch(deliver())
    result = await start("work", "own.py", "--stop-when-empty", cwd=tmp_path).result()
    lines = (result.out + result.err).splitlines()
    assert sum(line.startswith("mine job_completed") for line in lines) == 1
    assert all(line.startswith("mine ") for line in lines)


@on_sqlite
async def test_max_jobs_is_exact_and_max_time_ends_an_idle_worker(start, db, client):
    await client.dispatch_many([deliver() for _ in range(50)])
    assert (await start("work", APP, "--max-jobs", 7, db=db).result()).status == 0
    found = list((await statuses(client)).values())
    assert (found.count("completed"), found.count("pending")) == (7, 43)

    worker = start("work", APP, "--max-time", "100ms", "--queue", "idle", db=db)
    assert (await worker.result()).status == 0
    assert worker.events()[-1]["reason"] == "max-time"


@on_sqlite
async def test_the_last_job_allowed_may_await_another(start, db, client):
    handle = await client.dispatch(delegate())
    assert (await start("work", APP, "--max-jobs", 1, db=db).result()).status == 0
    assert (await handle.snapshot()).status == "completed"


@on_sqlite
@pytest.mark.parametrize("options", [[], ["--processes", 1]], ids=["alone", "supervised"])
async def test_one_signal_lets_jobs_finish_and_a_second_puts_them_back(
    start, db, client, ledger, options
):
    handle = await client.dispatch(hold(ledger.path))
    worker = start("work", APP, *options, db=db)
    await ledger.has("holding")
    ask_to_stop(worker, signal.SIGTERM)
    await worker.logs("worker_stopping")
    ask_to_stop(worker, signal.SIGINT)
    assert (await worker.result()).status == 0
    assert (await handle.snapshot()).status == "pending"

    worker = start("work", APP, *options, db=db)
    await ledger.has("holding", 2)
    worker.press_ctrl_c()
    await worker.logs("worker_stopping")
    late = await client.dispatch(deliver())
    record(ledger.path, "go")
    assert (await worker.result()).status == 0
    assert await statuses(client) == {handle.id: "completed", late.id: "pending"}


@on_sqlite
@pytest.mark.parametrize("options", [(), ("--processes", 1)])
async def test_a_second_signal_ends_a_worker_whose_job_will_not_stop(
    start, db, client, ledger, options
):
    plans = {"thread": block_thread(ledger.path), "loop": block_loop(ledger.path)}
    await client.dispatch_many([plan.options(queue=queue) for queue, plan in plans.items()])
    workers = [start("work", APP, "--queue", queue, *options, db=db) for queue in plans]
    await ledger.has("holding", 2)
    for worker in workers:
        ask_to_stop(worker, signal.SIGINT)
        ask_to_stop(worker, signal.SIGTERM)
    await until(lambda: None not in [worker.poll() for worker in workers])
    assert [worker.returncode for worker in workers] == [1, 1]
    assert all(worker.events("worker_exits_with_jobs_running") for worker in workers)


@on_sqlite
async def test_a_signal_to_a_process_that_a_job_forked_is_for_that_process(start, db, client):
    worker = start("work", APP, db=db)
    assert await client.run(terminate_a_fork()) == -signal.SIGTERM
    assert await client.run(deliver("still")) == "still" and not worker.events("worker_stopped")


async def test_it_exits_with_the_cause_if_the_runtime_itself_breaks_down(start, tmp_path):
    set_up = (
        "from asyncjobs._worker.worker import Worker\n"
        "def broken(*_): raise RuntimeError('a bug in the runtime')\n"
        "Worker.receive = broken"
    )
    (tmp_path / "broken.py").write_text(OWN_SET_UP.format(set_up))
    ended = await start("work", "broken.py", cwd=tmp_path).result()
    assert ended.status == 1 and "a bug in the runtime" in ended.err
