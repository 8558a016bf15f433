import ast
from pathlib import Path

import asyncjobs

LAYERS = "_base _values _rules _plans _stores _operations _worker _runtime testing web _cli".split()  # noqa: SIM905
PACKAGE = Path(asyncjobs.__file__).parent


def imports(node):
    """The imports that run: those only for type checkers may point anywhere."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ImportFrom):
            yield child
        elif not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield from imports(child)


def test_imports_point_one_way():
    upwards = []
    for rank, layer in enumerate(LAYERS):
        for file in (PACKAGE / layer).rglob("*.py"):
            depth = len(file.relative_to(PACKAGE).parts)
            for found in imports(ast.parse(file.read_text())):
                if (
                    found.level == depth
                    and (found.module or "").split(".")[0] in LAYERS[rank + 1 :]
                ):
                    upwards.append(f"{file.relative_to(PACKAGE)}: {found.module}")
    assert upwards == []


def test_the_rules_never_wait():
    trees = [ast.parse(file.read_text()) for file in (PACKAGE / "_rules").glob("*.py")]
    assert trees and not any(isinstance(n, ast.Await) for tree in trees for n in ast.walk(tree))
