"""What a job forks has none of the runtime's signal handlers."""

import pytest

from asyncjobs import Runtime, job

from ..support.scripts import finished

APP = """
import multiprocessing, signal, time, asyncjobs

runtime = asyncjobs.Runtime("jobs.db")

def task():
    raise ValueError(signal.getsignal(signal.SIGTERM) is signal.SIG_DFL)

@asyncjobs.job(name="uses_a_pool")
def uses_a_pool():
    fork = multiprocessing.get_context("fork")
    for _ in range(10):  # the signal may come before the child has run a line
        (child := fork.Process(target=time.sleep, args=[600])).start()
        child.terminate()
        child.join()
    with fork.Pool(2) as pool:
        pool.apply_async(time.sleep, [600])
        pool.apply(task)

if __name__ == "__main__":
    asyncjobs.run(uses_a_pool())
"""


@job(name="uses_a_pool")
def uses_a_pool(): ...


@pytest.fixture(autouse=True)
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "app.py").write_text(APP)


async def test_a_pool_whose_task_raises_fails_its_job_under_work(start, tmp_path):
    async with Runtime("jobs.db", work=False) as runtime:
        await runtime.dispatch(uses_a_pool())
    worker = start("work", "app.py", "--stop-when-empty", cwd=tmp_path)
    assert (await worker.result()).status == 0
    assert worker.events("job_failed")[0]["error"] == "ValueError: True"


async def test_a_pool_whose_task_raises_fails_its_job_in_a_script():
    script = await finished("app.py")
    assert script.status == 1 and "uses_a_pool failed: ValueError: True" in script.err
