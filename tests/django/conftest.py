import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ..support.workers import ROOT

PYTHON = os.environ.get("DJANGO_PYTHON", sys.executable)
"""Another interpreter, to try another version of Django."""


class Site:
    def __init__(self, folder, database):
        own = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        self.folder, self.env = folder, {**own, **database, "PYTHONPATH": str(ROOT)}

    def start(self, *args, **options):
        return subprocess.Popen([PYTHON, *args], cwd=self.folder, env=self.env, **options)

    def manage(self, *args, status=0):
        """What it prints."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = self.start("manage.py", *args, text=True, **pipes)
        try:
            output = process.communicate(timeout=80)[0]
        finally:
            process.kill()
        assert process.returncode == status, output
        return output

    def add_settings(self, text):
        with (self.folder / "mysite/settings.py").open("a") as file:
            print(text, file=file)


@pytest.fixture(params=["sqlite", "postgres"])
def site(request, tmp_path):
    """A copy of the example, with the app `probe` beside it."""
    folder, database = tmp_path / "site", {}
    shutil.copytree(ROOT / "examples/django_site", folder, ignore=shutil.ignore_patterns("db.*"))
    shutil.copytree(Path(__file__).parent / "probe", folder / "probe")
    if request.param == "postgres":
        server = request.getfixturevalue("postgres")
        database = {"PGDATABASE": server.new_database().rpartition("/")[2]}
        database |= {"PGHOST": "127.0.0.1", "PGPORT": str(server.port), "PGUSER": "postgres"}
    return Site(folder, database)
