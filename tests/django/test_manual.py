import re
import subprocess

from ..support.workers import ROOT
from .conftest import PYTHON, Site

VISIT = """
from django.test import Client
from shop.tasks import add
assert Client(SERVER_NAME="localhost").get("/sign-up/ada").status_code == 200
result = add.enqueue(1, 2)
from django.core.management import call_command
call_command("asyncjobs", "work", "--stop-when-empty")
print("the sum is", add.get_result(result.id).return_value)
"""


def test_a_new_project_that_follows_the_page(tmp_path):
    site = Site(tmp_path, {})
    subprocess.run([PYTHON, "-m", "django", "startproject", "mysite", tmp_path], check=True)
    site.manage("startapp", "shop")
    page = (ROOT / "docs/django.md").read_text()
    for name, code in re.findall(r"^```py\n# (\S+)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL):
        with (tmp_path / name).open("a") as file:
            file.write(code)
    site.manage("migrate")
    output = site.manage("shell", "-c", VISIT)
    assert "Welcome, ada" in output and "the sum is 3" in output
