"""The benchmarks are too slow to run here, so at least the names that they use must exist."""

import ast
import importlib
from pathlib import Path
from types import ModuleType

import pytest

SCRIPTS = sorted((Path(__file__).parent.parent / "benchmarks").glob("*.py"))


def imported(tree):
    """What each name that is imported from realgap stands for."""
    names = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            ours = [alias for alias in node.names if alias.name == "realgap"]
            names |= {a.asname or a.name: importlib.import_module(a.name) for a in ours}
        elif isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "realgap":
            module = __import__(node.module, fromlist=[alias.name for alias in node.names])
            names |= {a.asname or a.name: getattr(module, a.name) for a in node.names}
    return names


def resolved(node, names):
    """Raises AttributeError for a module's member that is not there."""
    if isinstance(node, ast.Name):
        return names.get(node.id)
    owner = resolved(node.value, names) if isinstance(node, ast.Attribute) else None
    return getattr(owner, node.attr) if isinstance(owner, ModuleType) else None


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_a_benchmark_names_only_what_realgap_has(script):
    tree = ast.parse(script.read_text("utf-8"))
    names, missing = imported(tree), set()
    for node in ast.walk(tree):
        try:
            resolved(node, names)
        except AttributeError:
            missing.add(ast.unparse(node))
    assert not missing
