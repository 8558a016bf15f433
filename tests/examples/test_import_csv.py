import io
import logging
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest import mock

import pytest

from examples import import_csv

from ..support.system import FOREGROUND, KILL, WINDOWS, ask_to_stop
from ..support.workers import ROOT

COMMAND = [sys.executable, ROOT / "examples/import_csv.py", "people.csv"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(content, *options):
    """In this process, which spares the start of another."""
    Path("people.csv").write_bytes(content)
    status = 0
    with (
        mock.patch.object(sys, "argv", ["import_csv.py", "people.csv", *options]),
        mock.patch.object(logging.getLogger("asyncjobs"), "handlers", []),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
    ):
        try:
            import_csv.main()
        except SystemExit as exit:
            status = exit.code
            if isinstance(status, str):
                print(status, file=sys.stderr)
                status = 1
    return subprocess.CompletedProcess(options, status, out.getvalue(), err.getvalue())


def run_as_program(*options):
    return subprocess.run([*COMMAND, *options], capture_output=True, text=True)


def query(sql):
    with closing(sqlite3.connect("imported.db")) as database:
        return database.execute(sql).fetchall()


def interrupt_after_a_chunk(number, already):
    """Returns the exit status and the rows so far. A reader's lock holds the import up."""
    with (
        subprocess.Popen([*COMMAND, "--chunk-rows", "100"], **FOREGROUND) as process,
        closing(sqlite3.connect("imported.db", timeout=0, isolation_level=None)) as database,
    ):
        count = 0
        while count <= already:
            database.rollback()
            assert process.poll() is None
            time.sleep(0.001)
            with suppress(sqlite3.OperationalError):
                database.execute("BEGIN")
                [count] = database.execute("SELECT count(*) FROM people").fetchone()
        process.kill() if number == KILL else ask_to_stop(process, number)
        database.rollback()
        return process.wait(), count


def test_the_same_command_finishes_an_import_that_was_killed_and_interrupted(tmp_path):
    content = b"id,name\n" + b"".join(b"%d,name %d\n" % (n, n) for n in range(50_000))
    (tmp_path / "people.csv").write_bytes(content)
    status, _ = interrupt_after_a_chunk(KILL, 0)
    assert status == (1 if WINDOWS else -KILL)
    [(count,)] = query("SELECT count(*) FROM people")
    status, count = interrupt_after_a_chunk(signal.SIGINT, count)
    assert status == 130 and count < 50_000

    assert "Imported 50,000 rows" in run_as_program("--chunk-rows", "100").stdout
    assert query("SELECT id FROM people ORDER BY _line") == [(str(n),) for n in range(50_000)]


def test_the_report_does_not_vouch_for_a_table_that_is_gone():
    content = b'sep=;\nid; name\n1;"a; b"\n'
    assert "Imported 1 rows" in run(content).stdout
    assert query("SELECT name FROM people") == [("a; b",)]
    query("DROP TABLE people")
    assert "has changed since" in run(content).stderr


def test_a_file_from_a_spreadsheet_is_imported_as_written():
    text = '\ufeff;;\r\nid;"name; ""full""";\r\n1;"Zoë\r\nM";\r\n;;\r\n007;1,5;\r\n'
    assert "Imported 2 rows" in run(text.encode()).stdout
    rows = query('SELECT _line, id, "name; ""full""" FROM people')
    assert rows == [(3, "1", "Zoë\r\nM"), (6, "007", "1,5")]
    assert "give another --table" in run(b"id\n1\n").stderr


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b",name,qty\n0,a,1\n", {"column_1": "0", "name": "a", "qty": "1"}),
        (b"id,ID,_line\n1,2,3\n", {"id": "1", "ID_2": "2", "_line_3": "3"}),
        (b'"full\nname";size\na;1\n', {"full\nname": "a", "size": "1"}),
        (b'"Name, full",code\na,  007\n', {"Name, full": "a", "code": "  007"}),
    ],
)
def test_any_header_names_its_columns_and_changes_no_value(content, expected):
    assert "Imported 1 rows" in run(content).stdout
    names = [name for (name,) in query("SELECT name FROM pragma_table_info('people')")]
    assert dict(zip(names[1:], query("SELECT * FROM people")[0][1:], strict=True)) == expected


def test_one_column_is_told_which_line_was_taken_for_its_header():
    assert "Took 'Staff' for the header. If it is a title" in run(b"Staff\nname\nLi\n").stderr


def test_a_refusal_is_all_that_the_program_prints(tmp_path):
    (tmp_path / "people.csv").write_text('id,name\n1,"Zo\n2,Li\n')
    refused = run_as_program()
    assert (refused.returncode, refused.stdout, len(refused.stderr.splitlines())) == (1, "", 1)


def test_options_that_do_not_fit_are_named(tmp_path):
    assert "correct --delimiter" in run(b"id,name\n1,a\n", "--delimiter", ";").stderr
    (tmp_path / "notes.txt").write_text("Some notes.\n" * 20)
    assert "notes.txt for --into" in run(b"id\n1\n", "--into", "notes.txt").stderr
    assert "Imported 1 rows" in run(b"note\na; b\n", "--skip-lines", "0").stdout


@pytest.mark.parametrize(
    ("content", "message", "remedy"),
    [
        ("id,name\n1,Zoë\n".encode("cp1252"), "give --encoding", ["--encoding", "cp1252"]),
        ("Staff\nid,name\n1,Zoë\n".encode(), "may be a title", ["--skip-lines", "1"]),
        ("Staff\nid;name\n1;Zoë\n".encode(), "is one column", ["--skip-lines", "1"]),
        ("name\tid, old\nZoë\t1\n".encode(), "give --delimiter", ["--delimiter", "tab"]),
        ("id, old;name\n1;Zoë\n".encode(), "give --delimiter", ["--delimiter", ";"]),
        (b'id,name\n1,"Zo\n2,Li\n', "line 2 is not valid CSV", None),
        ("Staff,,2030\nid,name,x\n1,Zoë,\n".encode(), "has gaps", ["--skip-lines", "1"]),
        ("Staff,\nid,name\n1,Zoë\n".encode(), "line 2 has 2 fields", ["--skip-lines", "1"]),
        ('Staff\n""\nname\nZoë\n'.encode(), "may be a title", ["--skip-lines", "2"]),
        ("name\nZoë\n".encode("utf-16"), "give --encoding utf-16", ["--encoding", "utf-16"]),
    ],
)
def test_an_ambiguous_file_gets_a_message_that_names_the_cause(content, message, remedy):
    refused = run(content)
    assert refused.returncode == 1 and message in refused.stderr
    assert len(refused.stderr.splitlines()) == 1
    assert query("SELECT name FROM sqlite_master") == []
    if remedy:
        run(content, *remedy)
        assert query("SELECT name FROM people") == [("Zoë",)]
