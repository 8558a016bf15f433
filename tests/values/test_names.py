"""One name never stands for two functions, and code can still be loaded again."""

import importlib
import sys

import pytest

import asyncjobs
from asyncjobs import InvalidPlan, job

TOOLS = """
from asyncjobs import job

def audited(function):
    def wrapper(user):
        return function(user)
    return wrapper

def as_job(function):
    @job
    def wrapper(*args):
        return function(*args)
    return wrapper

def greeter(word):
    @job
    def greet():
        return word
    return greet
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports source code as a module, in which `tools` is the module above."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(name, source):
        head = f"from asyncjobs import job\nimport {tmp_path.name}_tools as tools\n"
        (tmp_path / f"{tmp_path.name}_{name}.py").write_text(head + source)
        importlib.invalidate_caches()
        if module := sys.modules.get(f"{tmp_path.name}_{name}"):
            return importlib.reload(module)
        return importlib.import_module(f"{tmp_path.name}_{name}")

    load("tools", TOOLS)
    yield load
    for name in [name for name in sys.modules if name.startswith(tmp_path.name)]:
        del sys.modules[name]


@pytest.mark.parametrize("decorators", ["@job\n@tools.audited", "@tools.as_job"])
def test_a_wrapper_is_refused_even_where_it_is_the_only_one(load, decorators):
    with pytest.raises(TypeError, match=r"wrapper has no name.*name=.*functools\.wraps"):
        load("web", f"{decorators}\ndef welcome(user): ...")


def test_a_wrapper_with_a_name_runs_and_keeps_that_name_to_itself(load):
    source = "@job(name='names.welcome')\n@tools.audited\ndef {0}(user): return '{0}'"
    web = load("web", source.format("welcome"))
    with pytest.raises(InvalidPlan, match="both claim the job name"):
        load("admin", source.format("erase"))
    assert asyncjobs.run(web.welcome("ada")) == "welcome"


@pytest.mark.parametrize(
    "source",
    [
        "jobs = [tools.greeter(word) for word in 'ab']",
        "@job\ndef send(): return 1\nfirst = send\n@job\ndef send(): return 2",
        "for n in 1, 2:\n    job(name=__name__)(lambda n=n: n)",
    ],
)
def test_a_module_cannot_give_one_name_to_two_functions(load, source):
    with pytest.raises(InvalidPlan, match=r"two functions called .* both claim.*name="):
        load("app", source)


def test_two_modules_cannot_share_a_job_that_a_function_makes(load):
    load("web", "hello = tools.greeter('hello')")
    with pytest.raises(InvalidPlan, match="both claim the job name"):
        load("admin", "bye = tools.greeter('bye')")


def test_an_inherited_class_method_needs_a_name():
    class Report:
        @classmethod
        def make(cls): ...

    class Invoice(Report): ...

    assert job(Report.make).name.endswith("Report.make")
    with pytest.raises(TypeError, match="no name that is its alone"):
        job(Invoice.make)


def test_a_reloaded_module_and_a_cell_that_runs_again_replace_their_jobs(load):
    source = "greet = tools.greeter({0})\n@job\ndef version(): return {0}"
    notebook = {"__name__": "__main__", "job": job}
    for version in (1, 2):
        module = load("app", source.format(version))
        exec(f"@job(name='names.cell')\ndef cell(): return {version}", notebook)
        plans = [module.greet(), module.version(), notebook["cell"]()]
        assert asyncjobs.run(asyncjobs.batch(plans)) == [version] * 3
