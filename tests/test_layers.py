"""The folders of the package form layers, as docs/architecture.md describes them."""

import ast
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import asyncjobs

PACKAGE = Path(asyncjobs.__file__).parent

# Lowest first. A folder imports only from the lines above its own.
LAYERS = """
    _base
    _values
    _rules
    _plans
    _stores
    _queries
    _operations
    _client
    _worker
    _runtime
    _script
    __init__
    _admin testing
    web
    _cli
    django
"""
RANKS = {name: rank for rank, line in enumerate(LAYERS.splitlines()) for name in line.split()}


def syntax_in(folder):
    files = sorted((PACKAGE / folder).rglob("*.py"))
    assert files, folder
    for file in files:
        name = file.relative_to(PACKAGE.parent)
        yield from ((name, node) for node in syntax_of(file))


@cache
def syntax_of(file):
    return list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))


def imports_in(folder):
    """Full names. Imports inside functions count, and so do those for type checkers."""
    for file, node in syntax_in(folder):
        if isinstance(node, ast.Import):
            yield from ((file, each.name) for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), ".".join(file.parts[:-1]))
            yield from ((file, f"{module}.{each.name}") for each in node.names)


def folders():
    return {file.parent.name for file in PACKAGE.glob("*/__init__.py")}


def test_every_folder_has_its_layer():
    assert folders() <= RANKS.keys()


def test_imports_point_one_way():
    upwards = []
    for folder in folders():
        for file, name in imports_in(folder):
            package, _, inside = name.partition(".")
            target = inside.partition(".")[0]
            rank = RANKS.get(target, RANKS["__init__"])
            if package == "asyncjobs" and target != folder and rank >= RANKS[folder]:
                upwards.append(f"{file}: {name}")
    assert upwards == []


def test_nothing_knows_of_the_testing_kit():
    names = [each for folder in folders() - {"testing"} for each in imports_in(folder)]
    assert [each for each in names if each[1].startswith("asyncjobs.testing")] == []


def test_the_rules_never_wait_and_have_no_clock():
    assert [str(file) for file, node in syntax_in("_rules") if isinstance(node, ast.Await)] == []
    impure = {"asyncio", "anyio", "time", "random", "secrets", "os", "sqlite3", "asyncpg"}
    assert [each for each in imports_in("_rules") if each[1].partition(".")[0] in impure] == []


def test_the_command_line_and_the_dashboard_use_no_private_field():
    private = [
        f"{file}:{node.lineno}: {ast.unparse(node)}"
        for folder in ("_cli", "web")
        for file, node in syntax_in(folder)
        if isinstance(node, ast.Attribute)
        and node.attr.startswith("_")
        and not node.attr.startswith(("__", "_replace", "_asdict"))
        and ast.unparse(node.value) not in ("self", "cls", "os")
    ]
    assert private == []
