"""`asyncjobs.run` in the cells of a real Jupyter kernel."""

import os
import time

import pytest
from jupyter_client.manager import start_new_kernel

from ..support.waiting import DEADLINE
from ..support.workers import ROOT

JOBS = """
import asyncio, sqlite3, threading, asyncjobs
from asyncjobs import batch, current, job

cleaned = []

@job
def square(n: int) -> int:
    return n * n

@job
async def hang() -> None:
    current().progress(1, 2, message="<b>halfway</b>")
    await asyncio.Event().wait()

@job
async def clean_up() -> None:
    cleaned.append(current().outcome.status.value)
"""

BLOCKING = """
freed = threading.Event()

@job
async def block() -> None:
    print("blocking", flush=True)
    freed.wait()

asyncjobs.run(block())
"""


class Notebook:
    def __init__(self, manager, client):
        self.interrupt, self._client = manager.interrupt_kernel, client

    def outputs(self, code):
        """The kind and the content of each of a cell's outputs, as they come."""
        cell = self._client.execute(code, stop_on_error=False)
        while True:
            message = self._client.get_iopub_msg(timeout=DEADLINE)
            if message["parent_header"].get("msg_id") == cell:
                if message["content"].get("execution_state") == "idle":
                    return
                yield message["msg_type"], message["content"]

    def run(self, code):
        return outcome(self.outputs(code))


def outcome(outputs):
    """The cell's value or its error, as text."""
    last = dict(outputs)
    if error := last.get("error"):
        return f"{error['ename']}: {error['evalue']}"
    return last.get("execute_result", {}).get("data", {}).get("text/plain")


def until_shown(outputs, text):
    assert any(text in str(content) for kind, content in outputs if kind != "execute_input")


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    env = {**os.environ, "PYTHONPATH": str(ROOT), "IPYTHONDIR": str(folder)}
    manager, client = start_new_kernel(cwd=folder, env=env)
    try:
        notebook = Notebook(manager, client)
        assert notebook.run(JOBS) is None
        yield notebook
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_cell_gets_the_result_and_one_display_that_ends_complete(notebook):
    outputs = list(notebook.outputs("asyncjobs.run(batch([square(2), square(3)]))"))
    assert outcome(outputs) == "[4, 9]"
    kinds = [kind for kind, _ in outputs]
    assert kinds.count("display_data") == 1 and "stream" not in kinds
    assert "completed 2/2" in dict(outputs)["update_display_data"]["data"]["text/plain"]
    assert "display_data" not in dict(notebook.outputs("asyncjobs.run(square(2), progress=False)"))


def test_a_job_may_be_defined_again_and_its_prints_and_failure_show(notebook):
    cell = (
        "@job\ndef edited() -> int:\n    print('running')\n    return {}\nasyncjobs.run(edited())"
    )
    assert "ZeroDivisionError" in notebook.run(cell.format("1 // 0"))
    outputs = list(notebook.outputs(cell.format("1")))
    printed = "".join(content["text"] for kind, content in outputs if kind == "stream")
    assert outcome(outputs) == "1" and "running" in printed


def test_a_lazy_batch_reads_the_cells_own_cursor(notebook):
    rows = "sqlite3.connect(':memory:').execute('VALUES (2), (3)')"
    assert notebook.run(f"asyncjobs.run(batch(square(n) for (n,) in {rows}))") == "[4, 9]"


@pytest.mark.parametrize("before", ["", "await asyncio.sleep(0)\n"])
def test_progress_is_live_and_an_interrupt_cancels(notebook, before):
    outputs = notebook.outputs(
        f"{before}cleaned.clear(); asyncjobs.run(hang().finally_(clean_up()))"
    )
    until_shown(outputs, "&lt;b&gt;halfway")
    notebook.interrupt()
    assert outcome(outputs).startswith("KeyboardInterrupt")
    assert notebook.run("cleaned") == "['cancelled']"


def test_in_a_coroutine_of_the_notebooks_own_it_is_an_error(notebook):
    cell = "async def main():\n    return asyncjobs.run(square(2))\n"
    for call in ("await main()", "await asyncio.create_task(main())"):
        assert "await runtime.run(plan)" in notebook.run(cell + call)


def test_interrupts_end_the_cell_even_while_a_job_blocks_the_loop(notebook):
    outputs = notebook.outputs(BLOCKING)
    until_shown(outputs, "blocking")
    for _ in range(3):
        notebook.interrupt()
        time.sleep(0.2)  # signals that come together count as one, and nothing shows their arrival
    assert outcome(outputs).startswith("KeyboardInterrupt")
    assert notebook.run("freed.set(); asyncjobs.run(square(3))") == "9"
