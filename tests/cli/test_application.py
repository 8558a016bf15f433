import sys

import pytest

RUNTIME = 'from asyncjobs import Runtime, job\n{} = Runtime("jobs.db")\n'
JOB = "@job\nasync def ping(): ...\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = set(sys.modules)

    def write(name, source):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source)

    yield write
    for name in set(sys.modules) - before:
        if name.startswith("cli_"):
            del sys.modules[name]


def test_a_file_and_its_module_give_a_job_the_same_name(invoke, write):
    write("cli_shop/__init__.py", "")
    write("cli_shop/tasks.py", RUNTIME.format("jobs") + JOB)
    apps = "cli_shop/tasks.py", "./cli_shop/tasks.py:jobs", "cli_shop.tasks:jobs", "cli_shop.tasks"
    for app in apps:
        assert invoke("dispatch", app, "cli_shop.tasks.ping").text
    names = [plan["name"] for plan in invoke("list", "--json", "--db", "jobs.db").json]
    assert names == ["cli_shop.tasks.ping"] * 4


def test_an_app_that_does_not_import_shows_the_real_error_and_its_place(invoke, write):
    write("cli_outer.py", "import cli_inner")
    write("cli_inner.py", "import json\njson.loads('{')")
    write("cli_needy.py", "import cli_absent")
    write("cli_typo.py", "\n\ndef broken(:")
    write("cli_exits.py", "raise SystemExit(0)")
    error = invoke("work", "cli_outer:runtime").error
    assert "JSONDecodeError" in error and error.endswith("(cli_inner.py, line 2)")
    assert (
        "No module named 'cli_absent' (cli_needy.py, line 1)" in invoke("work", "cli_needy").error
    )
    error = invoke("work", "cli_typo.py").error
    assert "SyntaxError" in error and error.count("line 3") == 1
    assert "SystemExit" in invoke("work", "cli_exits.py").error


def test_a_wrong_app_says_what_to_write(invoke, write):
    write("cli_two.py", RUNTIME.format("first") + RUNTIME.format("second") + "app = 1")
    write("cli_none.py", "")
    write("json.py", RUNTIME.format("runtime"))
    for app, expected in {
        "cli_absent:runtime": "there is no module cli_absent",
        "cli_absent.py": "there is no file cli_absent.py",
        "cli_two": "write cli_two:first or cli_two:second",
        "cli_two:frist": "did you mean 'first'?",
        "cli_two:app": "not a Runtime; write cli_two:first",
        "cli_none.py": "has no Runtime",
        "json.py": "has the name of another module",
        ":runtime": "module:attribute",
    }.items():
        assert expected in invoke("work", app).error
