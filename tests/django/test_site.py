import re
import socket

import httpx
import pytest

from ..support.system import WINDOWS

on_sqlite = pytest.mark.parametrize("site", ["sqlite"], indirect=True)
on_postgres = pytest.mark.parametrize("site", ["postgres"], indirect=True)


def test_the_cases_inside_django_pass_and_leave_the_real_database_alone(site):
    output = site.manage("test", "probe.cases", "--settings=probe.settings", "--noinput")
    assert re.search(r"Ran \d\d tests", output) and "Destroying test database" in output
    assert "`manage.py asyncjobs setup`" in site.manage("asyncjobs", "list", status=1)


@pytest.mark.skipif(WINDOWS, reason="the servers inherit their socket")
@pytest.mark.parametrize(
    ("site", "server"),
    [
        ("sqlite", "gunicorn --preload --no-control-socket mysite.wsgi --bind fd://{}"),
        ("postgres", "uvicorn mysite.asgi:application --fd {}"),
    ],
    indirect=["site"],
)
def test_the_example_from_an_order_to_the_dashboard(site, server):
    site.env["DJANGO_SUPERUSER_PASSWORD"] = "secret"
    site.add_settings('PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]')
    site.manage("migrate")
    site.manage("createsuperuser", "--noinput", "--username=ada", "--email=ada@example.com")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, descriptor = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        process = site.start("-m", *server.format(descriptor).split(), pass_fds=[descriptor])

    def submit(path, **fields):
        page = http.get(path)
        return http.post(
            page.url, data={**fields, "csrfmiddlewaretoken": http.cookies["csrftoken"]}
        )

    try:
        with httpx.Client(base_url=url, timeout=60, follow_redirects=True, trust_env=False) as http:
            assert "waiting" in submit("/", email="ada@example.com", quantity=2).text
            assert "Thank you, ada@" in site.manage("asyncjobs", "work", "--stop-when-empty")
            assert "confirmed at 2500 cents" in http.get("/").text
            dashboard = submit("/jobs", username="ada", password="secret")
            assert (dashboard.status_code, dashboard.url.path) == (200, "/jobs/")
            assert "thank" in http.get("/jobs/work").text
            assert "text/css" in http.get("/jobs/static/dashboard.css").headers["content-type"]
    finally:
        process.terminate()
        process.wait()


@on_sqlite
def test_commands_supervised_workers_and_jobs_in_processes(site):
    def asyncjobs(*args, **options):
        return site.manage("asyncjobs", *args, "--settings", "probe.settings", **options)

    site.manage("migrate")
    id = asyncjobs("dispatch", "count_in_process").strip()
    asyncjobs("work", "--processes", "1", "--stop-when-empty")
    assert id in asyncjobs("list", "--status", "completed")


@on_sqlite
def test_help_and_hints_spell_commands_as_they_are_typed_here(site):
    site.manage("migrate")
    output = "".join(
        site.manage("asyncjobs", *words.split()) for words in ("", "work -h", "list -h", "status")
    )
    assert "manage.py asyncjobs work --reload" in output
    assert "Start one: manage.py asyncjobs work\n" in output
    assert not re.search(r"APP|--db|ASYNCJOBS_DB|(?<!manage\.py )asyncjobs ", output)


@on_sqlite
@pytest.mark.parametrize("debug", [True, False])
def test_a_worker_prints_each_of_djangos_log_lines_once(site, debug):
    site.add_settings(f"DEBUG = {debug}; ALLOWED_HOSTS = ['localhost']")
    (site.folder / "shop/jobs.py").write_text(
        "import logging, asyncjobs\n"
        "@asyncjobs.job\n"
        "def warn(): logging.getLogger('django.db').warning('mind the gap')\n"
    )
    site.manage("migrate", "--skip-checks")
    site.manage("asyncjobs", "dispatch", "warn")
    assert site.manage("asyncjobs", "work", "--stop-when-empty").count("mind the gap") == 1


@on_sqlite
def test_a_test_database_in_memory_takes_the_fake_and_says_so(site):
    (site.folder / "shop/test_unfaked.py").write_text(
        "from django.test import TestCase\n"
        "class Unfaked(TestCase):\n"
        "    def test(self):\n"
        "        with self.assertRaisesRegex(Exception, 'with fake'):\n"
        "            self.client.post('/', {'email': 'a@example.com', 'quantity': 1})\n"
    )
    assert "Ran 2 tests" in site.manage("test", "shop")


@on_sqlite
@pytest.mark.parametrize(
    ("setting", "remedy"),
    [('{"THREDS": 2}', "threads"), ('{"DATABASE": "jobs"}', "not in DATABASES")],
)
def test_a_wrong_setting_is_refused_at_once(site, setting, remedy):
    site.add_settings(f"ASYNCJOBS = {setting}")
    last_line = site.manage("check", status=1).splitlines()[-1]
    assert "ImproperlyConfigured" in last_line and remedy in last_line


@on_postgres
def test_the_store_is_reached_as_the_orm_reaches_it(site, postgres):
    name, url = site.env["PGDATABASE"], postgres.url.rpartition("/")[0]
    role = f"owner@{name}"
    postgres.sql(
        f'CREATE ROLE "{role}"; CREATE SCHEMA shop AUTHORIZATION "{role}"', f"{url}/{name}"
    )
    options = {"assume_role": role, "options": "-c search_path=shop", "server_side_binding": True}
    entry = {"HOST": site.env.pop("PGHOST"), "PORT": int(site.env.pop("PGPORT"))}
    entry |= {"USER": site.env.pop("PGUSER"), "PASSWORD": "p@ss/w+rd &?", "OPTIONS": options}
    site.add_settings(f'DATABASES["default"].update({entry!r})')
    site.manage("migrate", "shop")
    where = "SELECT schemaname, tableowner FROM pg_tables WHERE tablename = 'asyncjobs_nodes'"
    assert postgres.sql(where, f"{url}/{name}") == f"shop|{role}"
