"""What users rely on stays as docs/reference/public.txt lists it."""

import ast
import inspect
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import realgap as rg
from realgap.formats import VERSIONS

ROOT = Path(__file__).parents[2]
offered, named, promises = (
    SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name(f"{name}.py"))))
    for name in ("offered", "named", "promises")
)
PROMISED = promises.parsed(promises.FILE.read_text("utf-8"))
OF_OTHER_LIBRARIES = {"action_space", "legend", "num_envs"}  # which realgap has too


@pytest.fixture(scope="module")
def now():
    return offered.offered() | named.offered()


def test_every_promise_is_kept(now):
    broken = promises.broken(PROMISED, now)
    assert not broken, "This would break users' work. Add to it instead:\n" + "\n".join(broken)


def test_every_addition_is_recorded(now):
    added = [
        f"{name} {member}{detail}"
        for title, entries in promises.recorded(PROMISED, now).items()
        for name, members in entries.items()
        for member, detail in members.items()
        if PROMISED[title].get(name, {}).get(member) != detail
    ]
    advice = "If users need these for good, run `uv run python tests/surface/record.py`:"
    assert not added, "\n".join([advice, *added])


@pytest.mark.parametrize(
    ("section", "was", "becomes", "kept"),
    [
        ("Python", "f(a, b=1)", "f(a, b=1, *, c=2)", True),
        ("Python", "f(a, *, b, c=1)", "f(a, b=2, *, c=1)", True),
        ("Python", "f(a, **internal)", "f(a, *, b=1)", True),
        ("Python", "C\n    a", "C(x)\n    a, b", True),
        ("Python", "f(a)", "g(a)", False),
        ("Python", "f(a)", "f(b)", False),
        ("Python", "f(a)", "f(a, *, b)", False),
        ("Python", "f(a, b)", "f(b, a)", False),
        ("Python", "f(a, b=1)", "f(a, *, b=1)", False),
        ("Python", "f(a, b=1)", "f(a, c=0, b=1)", False),
        ("Python", "f(a, b=1)", "f(a, b=2)", False),
        ("Python", "f(a, b=1)", "f(a, b)", False),
        ("Python", "f(a, **settings)", "f(a)", False),
        ("Python", "f(a) -> A", "f(a) -> list[A]", False),
        ("Python", "C\n    a, a.b", "C\n    a", False),
        ("Python", "C\n    a", "C\n    a()", False),
        ("Python", "C\n    m(a)", "C\n    m(a, b)", False),
        ("Commands", "realgap a X\n    --n N", "realgap a Y [Z]\n    --n M\n    --new", True),
        ("Commands", "realgap a X", "realgap a X Y", False),
        ("Commands", "realgap a\n    --n N = 1", "realgap a\n    --n N = 2", False),
        ("Commands", "realgap a\n    --n N...", "realgap a\n    --n N", False),
        ("Commands", "realgap a\n    --n", "realgap a\n    --n N", False),
        ("Project file", "[a] b\n    c, d", "[a] b\n    c, d, e", True),
        ("Project file", "[a] b\n    c, d", "[a] b\n    c, e", False),
    ],
)
def test_a_break_is_told_from_an_addition(section, was, becomes, kept):
    old, new = (promises.parsed(f"== {section} ==\n{text}") for text in (was, becomes))
    assert (not promises.broken(old, new)) == kept


@pytest.mark.parametrize(
    ("words", "document", "lacking"),
    [
        ("a x", {"b": [{"c": 1}], "d": {"own": {"e": 1}}, "new": 1}, []),
        ("a", {"b": [], "d": None}, []),
        ("a", {"refused": "why"}, []),
        ("a", {"b": [{"c": 1}, {}], "d": {}}, ["b.c"]),
        ("a", {"b": [], "d": {"own": 1}}, ["d.*.e"]),
        ("a x --f", {"b": [], "d": {}}, ["g"]),
        ("ab", {}, []),
    ],
)
def test_a_missing_json_key_is_told(words, document, lacking):
    text = "== JSON ==\nrealgap a\n    b.c, d.*.e\nrealgap a, refusing\n    refused"
    text += "\nrealgap a --f\n    g"
    assert promises.unprinted(promises.parsed(text), words.split(), document) == lacking


def test_only_realgap_and_its_sub_packages_export_names():
    exporting = [p for p in offered.PACKAGE.rglob("*.py") if "\n__all__" in p.read_text("utf-8")]
    depths = {path: len(path.relative_to(offered.PACKAGE).parts) for path in exporting}
    deep = [p for p, depth in depths.items() if depth > 2 or p.name != "__init__.py"]
    assert [path.parent.name for path in deep] == ["runner"]  # it leaves as a package of its own


def test_a_name_means_one_thing():
    things = {}
    for name, thing in offered.public().items():
        if name.startswith("realgap."):
            things.setdefault(name.rpartition(".")[2], set()).add(id(thing))
    # These are commands too, as in `realgap train` and `realgap vision train`.
    assert {name for name, ids in things.items() if len(ids) > 1} == {"compare", "stress", "train"}


def test_results_have_public_types_and_seeds_are_keywords():
    for name, members in PROMISED["Python"].items():
        thing = offered.public()[name]
        for member in (member for member in members if "(" in members[member]):
            function = getattr(thing, member) if member else thing
            signature = inspect.signature(function)
            results = offered.classes_in(signature.return_annotation, function.__module__)
            assert all(map(offered.is_public, results)), (name, member)
            if (seed := signature.parameters.get("seed")) and seed.default is not seed.empty:
                assert seed.kind is seed.KEYWORD_ONLY, (name, member)


def users_code():
    for path in sorted((offered.PACKAGE / "examples").rglob("*.py")):
        yield path.relative_to(offered.PACKAGE), ast.parse(path.read_text("utf-8"))
    for page in pages():
        for block in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
            if not block.startswith("# packed.py"):  # a reader, to be added to realgap's source
                yield page.relative_to(ROOT), ast.parse(block)


def pages():
    return [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def is_promised(dotted):
    """Whether `realgap.a.b` is a sub-package, a public name, or a member of one."""
    names = PROMISED["Python"]
    return any(f"{n}.".startswith(f"{dotted}.") or dotted.startswith(f"{n}.") for n in names)


def test_examples_and_docs_reach_only_public_names():
    used = []
    for place, tree in users_code():
        imported = {"rg": "realgap"}
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and re.match(r"realgap\b", node.module or ""):
                imported |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
            elif isinstance(node, ast.Import):
                used += [(place, a.name) for a in node.names if a.name.startswith("realgap.")]
        used += [(place, dotted) for dotted in imported.values()]
        for node in (node for node in ast.walk(tree) if isinstance(node, ast.Attribute)):
            first, _, rest = ast.unparse(node).partition(".")
            if first in imported and re.fullmatch(r"[\w.]+", rest):
                used.append((place, f"{imported[first]}.{rest}"))
    for path in [*pages(), *offered.PACKAGE.rglob("*.toml")]:
        text = "" if path.name == "stability.md" else path.read_text("utf-8")
        spelled = re.findall(r'[`"](?:rg|realgap)\.(?!toml)([\w.-]*\w)', text)
        used += [(path.name, f"realgap.{name}") for name in spelled if name not in VERSIONS]
    private = sorted({f"{place}: {name}" for place, name in used if not is_promised(name)})
    assert not private, "\n".join(private)


def test_examples_and_docs_use_no_internal_member(now):
    """By name alone, so it passes one that some other class, or Python, has as a public one."""

    def names(entries):
        return {word for members in entries.values() for m in members for word in m.split(".")}

    words = set(re.findall(r"\w+", promises.written({"Python": PROMISED["Python"]})))
    internal = names(now["Python"]) - words - OF_OTHER_LIBRARIES
    internal -= {name for kind in (np, np.ndarray, dict, str, list, Path) for name in dir(kind)}
    own, used = set(), []
    for place, tree in users_code():
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute):
                mine = getattr(node.value, "id", "") == "self"
                assert mine or not re.fullmatch(r"_(?!_|replace$).*", node.attr), place
                used.append((place, node.attr))
            elif isinstance(node, ast.FunctionDef):
                own.add(node.name)
            elif isinstance(node, ast.ClassDef):
                own |= {part.target.id for part in node.body if isinstance(part, ast.AnnAssign)}
                methods = (part.name for part in node.body if isinstance(part, ast.FunctionDef))
                used += [(place, name) for name in methods if node.bases]
    own -= {*vars(rg.Effect), *vars(rg.Task), *vars(rg.effects.OnJoint.__base__)}
    private = sorted({f"{place}: {name}" for place, name in used if name in internal - own})
    assert not private, "\n".join(private)
