import os
import subprocess
import sys

import pytest


async def test_a_newcomer_gets_from_an_empty_folder_to_a_purged_failure(start, tmp_path):
    def run(line):
        return start(*line.split(), db="jobs.db", cwd=tmp_path).result()

    async def work():
        worker = start("work", "greet.py", "--stop-when-empty", db="jobs.db", cwd=tmp_path)
        assert (await worker.result()).status == 0
        return [each["id"] for each in worker.events("job_failed")], worker.events("job_completed")

    assert "Created greet.py" in (await run("new greet")).text
    assert "jobs.db is ready" in (await run("setup")).text
    good = (await run("dispatch greet.py greet name=Ada")).text.strip()
    bad = (await run("dispatch greet.py greet name=")).text.strip()
    failed, [completed] = await work()
    assert (failed, completed["id"], completed["job"]) == ([bad], good, "greet.greet")

    listing = (await run("failed")).text
    assert bad in listing and "ValueError: the name is empty" in listing and good not in listing
    assert (await run("reset greet --yes")).text == "Restarted 1 plan.\n"
    assert await work() == ([bad], [])
    assert (await run("purge greet --yes")).text == "Deleted 1 plan.\n"
    assert [plan["id"] for plan in (await run("list --json")).json] == [good]


def test_the_scaffolded_test_passes_and_nothing_is_overwritten(invoke, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tasks").mkdir()
    (tmp_path / "tasks" / "__init__.py").touch()
    assert f"Created tasks{os.sep}send_report.py" in invoke("new", "tasks/SendReport").text
    assert f"Created more{os.sep}resize_image.py" in invoke("new", "more/resize-image.py").text
    tested = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"],
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert "4 passed" in tested.stdout

    (tmp_path / "test_mine.py").write_text("mine")
    assert "test_mine.py exists already" in invoke("new", "mine").error
    assert (tmp_path / "test_mine.py").read_text() == "mine"
    assert not (tmp_path / "mine.py").exists() and not (tmp_path / "jobs.db").exists()


@pytest.mark.parametrize("name", ["email", "anyio", "job", "class", "2fa", "a.b", "", "test_it"])
def test_new_refuses_a_name_that_would_not_work(invoke, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    assert "try" in invoke("new", name).error
    assert not list(tmp_path.iterdir())
