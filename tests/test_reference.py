"""The reference names all that the product has, and the docs name nothing that it lacks."""

import argparse
import ast
import importlib
import inspect
import pkgutil
import re
import shlex
import tomllib
from pathlib import Path
from types import ModuleType

import pytest

import realgap as rg
from realgap.cli.arguments import parser
from realgap.effects.catalogue import bundled

ROOT = Path(__file__).parent.parent
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text()
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
}
OF_EFFECTS = ("docs/reference/effects.md", "docs/reference/sensors.md", "docs/how-to/vehicles.md")
CODE = re.compile(r"```(\w*)\n(.*?)```", re.DOTALL)
PACKAGES = ["realgap"] + [
    f"realgap.{module.name}" for module in pkgutil.iter_modules(rg.__path__) if module.ispkg
]


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def sections(page):
    """The prose and tables under each heading, by its anchor."""
    parts = re.split(r"^#+ (.*)", CODE.sub("", PAGES[page]), flags=re.MULTILINE)
    return dict(zip(map(anchor, parts[1::2]), parts[2::2], strict=True))


def listed(text):
    """The names in backticks in the first column of a text's tables, below their headers."""
    cells = re.findall(r"^\| (.*?) \|(?!.*\n\|-)", text, re.MULTILINE)
    return {name.split()[0] for cell in cells for name in re.findall(r"`(.*?)`", cell)}


def blocks(language):
    found = ((page, CODE.findall(text)) for page, text in PAGES.items())
    return [(page, code) for page, codes in found for kind, code in codes if kind == language]


def commands(grammar, words=()):
    """Each command's flags, by its name."""
    for action in grammar._actions:
        if isinstance(action, argparse._SubParsersAction):
            found = [commands(sub, (*words, name)) for name, sub in action.choices.items()]
            return {name: flags for part in found for name, flags in part.items()}
    flags = {
        flag for a in grammar._actions for flag in a.option_strings if a.help != argparse.SUPPRESS
    }
    return {" ".join(words): flags - {"-h"}}


def settings(made):
    return {name for name in inspect.signature(made).parameters if name[0] != "_"}


def public(package):
    return set(getattr(importlib.import_module(package), "__all__", ()))


def differences(described, real):
    """By name, what only one of the two has."""
    return {name: odd for name in real if (odd := described[name] ^ real[name])}


def promised(section):
    """The words under each entry of a section of the list that tests/surface holds."""
    text = (ROOT / "docs/reference/public.txt").read_text().partition(f"== {section} ==")[2]
    entries = re.findall(r"^(\S.*)\n((?: .*\n)+)", text.partition("\n== ")[0], re.MULTILINE)
    return {entry: set(re.findall(r"\w+", words)) for entry, words in entries}


COMMANDS = commands(parser())
KEYS = promised("Project file")


def test_each_command_has_a_section_with_just_its_flags():
    page = sections("docs/reference/commands.md")
    assert set(re.findall(r"^### `(.*)`", PAGES["docs/reference/commands.md"], re.M)) == {*COMMANDS}
    described = {}
    for name in COMMANDS:
        own = page[anchor(name)]
        shared = re.findall(r"\(#(options-[\w-]+)\)", own)
        shared += re.findall(r"options of\s\[.*?\]\(#(.*?)\)", own)
        text = "".join([own, page["every-command"], *(page[part] for part in shared)])
        described[name] = {flag for flag in listed(text) if flag.startswith("--")}
    assert not differences(described, COMMANDS)


def test_the_json_keys_that_are_described_are_promised():
    page, keys, missing = sections("docs/reference/commands.md"), promised("JSON"), {}
    for name in COMMANDS:
        told = "".join(re.findall(r"^JSON\b.*\n(?:.+\n)*", page[anchor(name)], re.MULTILINE))
        tables = re.findall(r"^\| JSON key.*\n(?:\|.*\n)+", page[anchor(name)], re.MULTILINE)
        own = (keys[entry] for entry in keys if re.match(rf"realgap {name}\b", entry))
        described = {*re.findall(r"`(\w+)`", told), *listed("".join(tables))} - {*COMMANDS}
        missing[name] = described.difference(*own)
    assert not any(missing.values()), missing


def test_every_command_line_in_the_docs_parses():
    lines = [
        found[1]
        for _, code in blocks("sh")
        for found in re.finditer(r"(?:^|uv run |&& )realgap (.*?)(?: &&.*)?$", code, re.MULTILINE)
    ]
    assert len(lines) > 50
    grammar = parser()
    for line in lines:
        try:
            grammar.parse_args(shlex.split(line, comments=True))
        except SystemExit as ending:
            assert ending.code == 0, line


def test_every_command_and_flag_in_the_prose_exists():
    groups = {name.split()[0] for name in COMMANDS}
    anywhere, wrong = {"--version"}.union(*COMMANDS.values()), []
    scripts = "".join(script.read_text() for script in ROOT.glob("benchmarks/*.py"))
    for page, text in PAGES.items():
        for span in re.findall(r"`(realgap [^`]+|[a-z ]*--[a-z][^`]*)`", CODE.sub("", text)):
            words = span.removeprefix("realgap ").split()
            flags = {word for word in words if word.startswith("--")}
            if words[0].startswith("--"):
                unknown = {flag for flag in flags - anywhere if f'"{flag}"' not in scripts}
            elif own := COMMANDS.get(" ".join(words[:2])) or COMMANDS.get(words[0]):
                unknown = flags - own
            else:  # another program's, unless it says that it is ours
                unknown = span.startswith("realgap ") and (words[1:] or words[0] not in groups)
            if unknown:
                wrong.append((page, span))
    assert not wrong


def test_every_key_of_the_project_file_is_described_under_its_table():
    parts = re.split(r"^## (.*)", PAGES["docs/reference/project-file.md"], flags=re.MULTILINE)
    under, missing = dict(zip(parts[1::2], parts[2::2], strict=True)), {}
    for table, keys in KEYS.items():
        if table.startswith("["):
            heading = next(h for h in under if table.split()[0].strip(",") in h)
            text = under[heading]
            known = {
                key for name in KEYS if name.split()[0].strip(",") in heading for key in KEYS[name]
            }
            rows = "".join(re.findall(r"^\| (?:Key|`kind`).*\n(?:\|.*\n)+", text, re.MULTILINE))
            assert listed(rows) <= known, heading
        else:
            text = parts[0] if table == "top level" else "".join(map(PAGES.get, OF_EFFECTS))
        if absent := {key for key in keys if not re.search(rf"[`\[.]{key}\b|\b{key} =", text)}:
            missing[table] = absent
    assert not missing


def test_the_toml_in_the_docs_has_real_tables_settings_and_effects():
    effects = {**bundled(), "lidar": rg.sensors.Lidar, "camera": rg.vision.LocatingCamera}
    for page, code in blocks("toml"):
        if code.startswith(("[habits.", "site = {")):  # of patterns.toml, and of the effect soil
            continue
        entries = tomllib.loads(code)
        assert set(entries) <= KEYS["top level"], page
        for entry in entries.get("effects", ()):
            given = {"name": entry} if isinstance(entry, str) else dict(entry)
            if ":" not in (name := given.pop("name")):
                assert set(given) - {"fitted"} <= settings(effects[name]), (page, name)
        for event in entries.get("events", ()):
            assert set(event) <= KEYS["[[events]]"], page
        for table in {*entries} - {"task"}:  # your own task has keys of its own
            if f"[{table}]" in KEYS:
                known = (keys for name, keys in KEYS.items() if name.startswith(f"[{table}]"))
                assert set(entries[table]) <= set().union(*known), (page, table)


def test_every_effect_is_described_with_its_settings():
    text = PAGES["docs/reference/effects.md"]
    rows = re.findall(r"^\| Effect \|.*\n(?:\|.*\n)+", text, re.MULTILINE)
    assert listed("".join(rows)) <= set(bundled())
    page, missing = sections("docs/reference/effects.md"), {}
    for name, effect in bundled().items():
        assert f"`{name}`" in text
        own = [line for line in text.splitlines() if name in listed(line + "\n")]
        prose = [line for line in text.splitlines() if not line.startswith("|")]
        described = " ".join([*own, *prose, page.get(name, "")])
        absent = {key for key in settings(effect) if not re.search(rf"[`.]{key}\b", described)}
        if absent and name != "learned":  # only `fit --boxes` makes that one
            missing[name] = absent
    assert not missing


def test_the_python_page_lists_just_the_public_names():
    page, top = sections("docs/reference/python.md"), public("realgap")
    effects = {effect.__name__ for effect in bundled().values()}
    described = {name: listed(page.get(anchor(name), "")) for name in PACKAGES}
    expected = {name: public(name) - top for name in PACKAGES} | {"realgap": top}
    expected["realgap.effects"] -= effects
    expected["realgap.vision"] |= {"train", "stress"}  # its own, under the names of the top's
    expected["realgap.people"] |= {"compare"}
    assert not differences(described, expected)


def resolved(node, names):
    """What an expression such as `rg.tasks.Balance` stands for, if it begins with ours."""
    if isinstance(node, ast.Attribute):
        owner = resolved(node.value, names)
        return getattr(owner, node.attr) if isinstance(owner, ModuleType | type) else None
    return names.get(getattr(node, "id", None))


@pytest.mark.parametrize("page", sorted({page for page, _ in blocks("python")}))
def test_the_python_in_the_docs_gives_the_arguments_that_are_taken(page):
    names = {"rg": rg}
    for code in (code for name, code in blocks("python") if name == page):
        nodes = list(ast.walk(ast.parse(code)))
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "realgap":
                exec(ast.unparse(node), names)
        for node in nodes:
            called = isinstance(node, ast.Call) and resolved(node.func, names)
            if called and called is not rg.InputError:
                inspect.signature(called).bind(*node.args, **{k.arg: 0 for k in node.keywords})


def test_links_lead_somewhere_and_reach_every_page():
    broken, reached = [], {ROOT / "README.md"}
    for page, text in PAGES.items():
        for path, part in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", CODE.sub("", text)):
            target = ((ROOT / page).parent / path).resolve() if path else ROOT / page
            reached |= {target} - {ROOT / page}
            name = target.relative_to(ROOT).as_posix()
            if not target.exists() or (part and part not in sections(name)):
                broken.append(f"{page}: {path}#{part}")
    assert not broken
    assert set(ROOT.glob("docs/**/*.*")) <= reached


def test_files_that_the_docs_and_the_code_name_exist():
    sources = [
        *ROOT.glob("src/**/*.py"),
        *ROOT.glob("src/**/*.toml"),
        *ROOT.glob("benchmarks/*.py"),
    ]
    text = "".join([*PAGES.values(), *(source.read_text() for source in sources)])
    named = re.findall(r"(?<![\w/])(?:benchmarks|docs|src|studies|tests)/[\w/-]+\.[a-z]\w*", text)
    assert [path for path in set(named) if not (ROOT / path).exists()] == []
