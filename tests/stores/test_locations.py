"""What `db` can be, and what is said when it is wrong. None of this needs a database."""

import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from asyncjobs import Runtime, StoreError
from asyncjobs._stores.postgres.url import read_url


@pytest.mark.parametrize(
    ("db", "name"),
    [
        ("jobs.db", "jobs.db"),
        (Path("/data/a@b:c/jobs.db"), str(Path("/data/a@b:c/jobs.db"))),
        ("sqlite:///jobs.db", "jobs.db"),
        ("sqlite+aiosqlite:////data/my%20jobs.db?timeout=5", str(Path("/data/my jobs.db"))),
        ("sqlite:///C:/data/jobs.db", str(Path("C:/data/jobs.db"))),
        ("sqlite:///:memory:", ":memory:"),
        ("postgres://ann:hunter2@db/app\n", "postgresql://ann@db/app"),
        ("postgresql+asyncpg://ann:hunter2@db:6432/app?ssl=true", "postgresql://ann@db:6432/app"),
        ("postgresql://ann:hunter2@[::1]:5432,db:5433/a", "postgresql://ann@[::1]:5432,db:5433/a"),
        ("postgresql:///app?host=/run/postgresql&password=hunter2", "postgresql:///app"),
        ("postgresql://db:5432/app?user=ann@db&password=hunter2", "postgresql://db:5432/app"),
        ("postgresql://ann@corp:hunter2@db/app", "postgresql://ann%40corp@db/app"),
    ],
)
def test_locations_are_read_as_people_write_them(db, name):
    assert repr(Runtime(db)) == f"Runtime({name!r})"


@pytest.mark.parametrize("password", ["p@ss", "a/b", "12/3", "a?b", "a#b", "a:b+c", "@/?#: "])
def test_a_password_that_was_not_escaped_is_still_the_password(password):
    url = read_url(f"postgresql://ann:{password}@db:5432/app?sslmode=require")
    assert (url.name, url.password) == ("postgresql://ann@db:5432/app", password)
    assert password not in repr(url) + url.dsns[0]


def test_other_drivers_options_are_translated_or_dropped():
    url = read_url(
        "postgresql://db/app?ssl=true&pgbouncer=true&channel_binding=require&schema=jobs"
        "&connect_timeout=3&password=a+b%26c&options=-c+a%3D1+-c+b%3D2"
    )
    assert (url.timeout, url.password) == (3, "a+b&c")
    assert dict(parse_qsl(url.dsns[0].partition("?")[2])) == {
        "application_name": "asyncjobs",
        "options": "-c a=1 -c b=2",
        "search_path": '"jobs"',
        "sslmode": "require",
    }


@pytest.mark.parametrize(
    ("db", "remedy"),
    [
        ("mysql://ann:hunter2@db/app", "no store for mysql://"),
        ("sqlite://ann:hunter2@db/app", "three slashes"),
        ("host=db user=ann password=hunter2", "as a URL"),
        ("Server=db;Password=hunter2", "as a URL"),
        ("jdbc:postgresql://db/app?password=hunter2", "as a URL"),
        ('"postgresql://ann:hunter2@db/app"', "as a URL"),
        ("postgresql//ann:hunter2@db/app", "as a URL"),
        ("ann:hunter2@db/app", "as a URL"),
        (Path("postgresql://ann:hunter2@db/app"), "a Path drops one"),
        ("postgresql://ann:hunter2/app", "cannot read the URL"),
        ("postgresql://ann:hunter2@db:port/app", "cannot read the URL"),
        ("postgresql://ann:hunter2@db:99999/app", "cannot read the URL"),
        ("postgresql://ann:hunter2@db/app?connect_timeout=soon", "number of seconds"),
    ],
)
def test_a_mistaken_location_gets_one_line_without_the_password(db, remedy):
    with pytest.raises(StoreError, match=remedy) as caught:
        Runtime(db)
    assert "hunter2" not in str(caught.value) and "\n" not in str(caught.value)


def test_a_missing_driver_names_the_extra():
    script = (
        "import sys; sys.modules['asyncpg'] = None\n"
        "import asyncjobs; asyncjobs.Runtime('postgresql://127.0.0.1/app')"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "needs the `postgres` extra" in done.stderr.splitlines()[-1]
