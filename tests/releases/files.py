"""A store as a file in the repository, and back."""

import contextlib
import re
import shutil
import sqlite3
import subprocess
import tempfile

from ..support.postgres import Postgres, find_binaries


def save_both(write, sqlite_file, postgres_file):
    """`write` is given an empty store of each kind, to fill."""
    with tempfile.TemporaryDirectory() as scratch:
        write(f"{scratch}/jobs.db")
        with contextlib.closing(sqlite3.connect(f"{scratch}/jobs.db")) as written:
            written.execute("VACUUM INTO ?", [str(sqlite_file)])
    with Postgres() as server:
        write(server.url)
        postgres_file.write_text(dump(server.url, "--inserts"))


def restore(request, sqlite_file, postgres_file):
    """For a fixture whose parameter names the store: a copy, to give to `Runtime`."""
    if request.param == "sqlite":
        return shutil.copy(sqlite_file, request.getfixturevalue("tmp_path"))
    postgres = request.getfixturevalue("postgres")
    url = postgres.new_database()
    postgres.sql(postgres_file.read_text(), url)
    return url


def dump(url, *options):
    command = [find_binaries() / "pg_dump", "--no-owner", *options, url]
    return re.sub(r"(?m)^(--.*|\\.*|)\n", "", subprocess.check_output(command, text=True))
