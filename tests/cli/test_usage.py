import shlex
import subprocess
import sys
from importlib.metadata import version

import pytest
import typer

from asyncjobs._admin.durations import parse_duration
from asyncjobs._admin.formats import duration
from asyncjobs._cli.commands import cli

from ..support.postgres import free_port

COMMANDS = (
    "new setup dispatch work status list failed show cancel stop restart delete reset purge "
    "pause resume dashboard"
)


def test_each_commands_help_has_examples_that_it_accepts(invoke):
    overview, commands = invoke().text, typer.main.get_command(cli).commands
    for name in COMMANDS.split():
        assert f"\n  {name} " in overview
        examples = invoke(name, "--help").text.partition("For example:\n")[2].splitlines()
        assert examples
        for example in examples:
            program, command, *args = shlex.split(example)
            assert (program, command) == ("asyncjobs", name)
            commands[name].make_context(name, args)


@pytest.mark.skipif(not hasattr(sys, "set_lazy_imports"), reason="no lazy imports before 3.15")
def test_help_imports_nothing_that_only_commands_need():
    script = "import sys, atexit; atexit.register(lambda: print(*sys.modules))\n"
    script += "from asyncjobs._cli import main; main()"
    printed = subprocess.check_output([sys.executable, "-c", script, "--help"], text=True)
    loaded = set(printed.splitlines()[-1].split())
    assert "typer" in loaded
    assert not loaded & {"rich", "structlog", "watchfiles", "asyncpg", "starlette", "aiosqlite"}


def test_it_tells_its_version(invoke):
    assert invoke("--version").text == f"asyncjobs {version('asyncjobs-runtime')}\n"


def test_mistakes_get_one_line(invoke):
    assert "status" in invoke("staus").error
    assert "--watch" in invoke("status", "--wacth").error
    assert "asyncjobs show --help" in invoke("show").error
    assert "--concurrency" in invoke("work", "app", "--concurrency", "0").error
    assert "'soon' is not a duration" in invoke("purge", "--older-than", "soon").error
    assert "ASYNCJOBS_DB" in invoke("status").error
    assert ":memory:" in invoke("setup", "--db", ":memory:").error


def test_only_setup_creates_a_database(invoke, tmp_path, monkeypatch):
    monkeypatch.setenv("ASYNCJOBS_DB", str(tmp_path / "jobs.db"))
    for command in ("status", "list", "failed", "reset", "purge", "pause q", "show 1", "dashboard"):
        assert "no such file" in invoke(*command.split()).error
    assert not list(tmp_path.iterdir())
    assert invoke("setup").text == invoke("setup").text
    assert invoke("list").text == "There is no work.\n"
    assert "did you mean 'failed'" in invoke("list", "--status", "faild").error


def test_a_postgres_password_is_never_printed(invoke, postgres):
    url = postgres.new_schema().replace("postgres@", "postgres:hunter2@")
    closed = f"postgresql://postgres:hunter2@127.0.0.1:{free_port()}/postgres"
    printed = [
        invoke("status", "--db", url).error,
        invoke("setup", "--db", url).text,
        invoke("status", "--db", closed).error,
        invoke("status", url).error,
        invoke("work", url).error,
        invoke("show", url, "--db", url).error,
    ]
    assert "asyncjobs setup" in printed[0]
    assert "hunter2" not in "".join(printed)


def test_durations_are_read_as_people_type_them():
    typed = {"90": 90, "90s": 90, "5m": 300, "2h": 7200, "7d": 604_800, "1h30m": 5400, "0": 0}
    typed |= {"1.5 Hours": 5400, "250ms": 0.25, ".5": 0.5, "2w": 1_209_600}
    assert {text: parse_duration(text) for text in typed} == typed
    for text in ("", "-5", "5x", "m", "1h30", "nan", "1e3", "1,5h", "999999d"):
        with pytest.raises(ValueError, match="duration"):
            parse_duration(text)
    shown = [duration(each) for each in (0.012, 0.9999, 3.21, 59.9, 320, 7200, 187_200)]
    assert shown == ["12ms", "1s", "3.2s", "59s", "5m 20s", "2h", "2d 4h"]
