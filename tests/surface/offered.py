"""All that realgap offers now: Python names, commands with their flags, and project-file keys."""

import argparse
import ast
import dataclasses
import functools
import importlib
import inspect
import pkgutil
import re
import tempfile
import textwrap
import tomllib
import typing
from pathlib import Path
from unittest import mock

import realgap as rg
from realgap import errors
from realgap.cli.arguments import parser
from realgap.deployment.layout import parse_layout
from realgap.effects.catalogue import bundled
from realgap.tasks.catalogue import BUNDLED
from realgap.tasks.events import KINDS as EVENTS
from realgap.training.training import METHODS

PACKAGE = Path(rg.__file__).parent
# Copied beside an exported policy and locator, and imported on the robot by these names.
RUNNERS = {
    "runner": ("realgap.deployment.runner", ("Refused", "Runner")),
    "locator_runner": ("realgap.vision.locating.runner", ("Runner",)),
}


def offered():
    """{section: {entry: {member: detail}}}, where the member "" is the entry itself."""
    return {"Python": python(), "Commands": commands(), "Project file": project_file()}


@functools.cache
def public():
    """Each public object by its full name. Those of `realgap` itself may be there twice."""
    packages = [f"realgap.{m.name}" for m in pkgutil.iter_modules(rg.__path__) if m.ispkg]
    found = {}
    for module in map(importlib.import_module, ["realgap", *packages]):
        found |= {
            f"{module.__name__}.{n}": getattr(module, n) for n in vars(module).get("__all__", ())
        }
    for alias, (home, names) in RUNNERS.items():
        found |= {f"{alias}.{n}": getattr(importlib.import_module(home), n) for n in names}
    return found


def is_public(thing):
    return any(thing is other for other in public().values())


def python():
    homes = {id(thing): name for name, thing in public().items()}  # the sub-package's, if any
    entries = {}
    for name, thing in public().items():
        if homes[id(thing)] != name:
            entries[name] = {"": f" is {homes[id(thing)]}"}
        elif inspect.isclass(thing):
            entries[name] = {"": _constructor(thing) + _base(thing), **_members(thing)}
        else:
            entries[name] = {"": _signature(thing) if inspect.isfunction(thing) else ""}
    return entries


def classes_in(annotation, home):
    """realgap's own classes in an annotation that was written in the module `home`."""
    if isinstance(annotation, typing.ForwardRef):
        annotation = annotation.__forward_arg__
    if isinstance(annotation, str):
        known = vars(importlib.import_module(home))
        parts = [known.get(word) for word in re.findall(r"\w+", annotation)]
        return [
            found for part in parts if inspect.isclass(part) for found in classes_in(part, home)
        ]
    if inspect.isclass(annotation) and annotation.__module__.startswith("realgap."):
        return [annotation]
    parts = annotation if isinstance(annotation, list) else typing.get_args(annotation)
    return [found for part in parts for found in classes_in(part, home)]


def _signature(function, method=False):
    """As in a `def`, with no types but that of a result which holds one of realgap's."""
    signature, kept = inspect.signature(function), []
    for given in list(signature.parameters.values())[method:]:
        if given.name[0] != "_":
            default = given.default if given.default is given.empty else _Shown(given.default)
            kept.append(given.replace(annotation=given.empty, default=default))
    result = signature.return_annotation
    spelled = re.sub(r"\w+\.(?=\w)|'", "", inspect.formatannotation(result))
    ours = classes_in(result, function.__module__)
    return f"{inspect.Signature(kept)}{f' -> {spelled}' * bool(ours)}"


@dataclasses.dataclass
class _Shown:
    value: object

    def __repr__(self):
        plain = isinstance(self.value, bool | int | float | str | tuple | None)
        return repr(self.value) if plain else "..."


def _constructor(made):
    return "" if issubclass(made, Exception) else _signature(made).partition(" -> ")[0]


def _base(made):
    bases = [base for base in made.__mro__[1:] if is_public(base)]
    return f" is {bases[-1].__name__}" if bases else ""


def _members(made, outer=()):
    """Its attributes and methods, and those of the nameless records that it holds."""
    found = dict.fromkeys(_assigned(made), "")
    for name, annotation, home in _annotated(made):
        found[name] = ""
        for record in classes_in(annotation, home):
            if not (is_public(record) or record in outer):
                inner = _members(record, (*outer, record))
                found |= {f"{name}.{member}": detail for member, detail in inner.items()}
    for owner in _owners(made):
        for name, member in vars(owner).items():
            function = getattr(member, "__func__", member)
            if inspect.isfunction(function):
                found[name] = _signature(function, not isinstance(member, staticmethod))
            else:
                found.setdefault(name, "")
    return {n: d for n, d in found.items() if n == "__call__" or not re.search(r"(^|\.)_", n)}


def _owners(made):
    return [owner for owner in made.__mro__[::-1] if owner.__module__.startswith("realgap.")]


def _annotated(made):
    for owner in _owners(made):
        for name, annotation in inspect.get_annotations(owner).items():
            yield name, annotation, owner.__module__
        for name, member in vars(owner).items():
            if getter := getattr(member, "fget", None) or getattr(member, "func", None):
                yield name, inspect.get_annotations(getter).get("return"), owner.__module__


@functools.cache
def _assigned(made):
    names = []
    for owner in _owners(made):
        if not dataclasses.is_dataclass(owner):
            for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(owner)))):
                stored = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
                if stored and getattr(node.value, "id", "") == "self":
                    names.append(node.attr)
    return names


def commands():
    entries = dict(_commands(parser(), "realgap"))
    usual = {flag: entries["realgap fit"][flag] for flag in ("--out", "--seed", "--json")}
    for name, members in entries.items():
        if usual.items() <= members.items():
            entries[name] = {m: d for m, d in members.items() if m not in usual}
        else:  # a group of commands
            assert any(other.startswith(f"{name} ") for other in entries), name
    entries = {"realgap[COMMAND]": {"": "", **usual}, **entries}
    entries["realgap demo"] |= {
        f"NAME={path.parent.name}": "" for path in sorted(PACKAGE.glob("examples/*/realgap.toml"))
    }
    declared = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    extras = declared["project"]["optional-dependencies"]
    return {**entries, "realgap[EXTRA]": dict.fromkeys(("", *extras), "")}


def _commands(command, name):
    """A flag's detail is what it takes. Each of its choices is a member too."""
    members, below = {"": ""}, {}
    for action in command._actions:
        if isinstance(action, argparse._SubParsersAction):
            below = action.choices
        elif not action.option_strings:
            members[""] += _takes(action)
        elif "--help" not in action.option_strings:
            for flag in action.option_strings:
                members[flag] = _takes(action)
                members |= {f"{flag}={choice}": "" for choice in action.choices or ()}
    yield name, members
    for word, inner in below.items():
        yield from _commands(inner, f"{name} {word}")


def _takes(action):
    word = action.metavar or ("CHOICE" if action.choices else action.dest.upper())
    forms = {None: f" {word}", 0: "", "?": f" [{word}]", "*": f" [{word}...]", "+": f" {word}..."}
    form = forms.get(action.nargs, f" {' '.join(word)}")
    form += " (repeatable)" * isinstance(action, argparse._AppendAction)
    form += " (required)" * bool(action.required and action.option_strings)
    unset = action.default is False or action.default in (None, "", [])
    return form if unset else f"{form} = {action.default}"


_MODEL = """<mujoco><worldbody><body name="b"><joint name="j"/><geom size="0.1"/></body>
</worldbody></mujoco>"""
_SOIL = (
    'name = "soil", body = "b", edge = [0, 0, 0], heel = [1, 0, 0], lip = [0, 0, 1], width = 1, '
    "capacity = 1, corner = [0, 0], size = [2, 2]"
)
_WRONG_KEYS = {
    "top level": "x = 1",
    **{
        f"[{table}]": f"{table}.x = 1"
        for table in ("logs", "explain", "record", "excite", "stress", "policy", "cycles", "people")
    },
    "[commands] entry": 'commands."joint.j.torque".x = 1',
    "[commands] loop": 'commands."joint.j.target".x = 1',
    "[commands] loop gain": 'commands."joint.j.target" = { column = "a", kp = { x = 1 } }',
    "[measurements] entry": 'measurements."joint.j.position".x = 1',
    "[measurements] vector": 'measurements."body.b.gyro".x = 1',
    "[fit], [randomize], [stand_in] rule": 'randomize."body.b.mass" = { x = 1, y = 1 }',
    "[[events]]": "events = [{ x = 1 }]",
    "[site]": 'site = { path = ".", x = 1 }',
    "[site] object, area": 'site = { path = ".", objects.a.x = 1 }',
    "effects soil site": f"effects = [{{ {_SOIL}, site.x = 1 }}]",
    **{
        f"effects soil {k}": f"effects = [{{ {_SOIL}, {k} = [{{ x = 1 }}] }}]"
        for k in ("lines", "areas")
    },
    **{f"[task] {name}": f'task = {{ name = "{name}", x = 1 }}' for name in BUNDLED},
    **{f"[train] {name}": f'train = {{ method = "{name}", x = 1 }}' for name in METHODS},
}
_UNLISTED_KEYS = {  # taken out before the others are checked, so that no answer names them
    "[task]": ("name",),
    "[train]": ("method", "imitate"),
    "[stand_in]": ("effects", "each"),
    "effects lidar": ("fitted",),
    "effects soil": ("site",),
}
_OUTPUTS = {"outputs": ["joint.j.torque"]}
_WRONG_LAYOUTS = {
    "[policy] inputs": {**_OUTPUTS, "inputs": [{"x": 1}]},
    "[policy] outputs": {"outputs": [{"x": 1}]},
    "[policy] history": {**_OUTPUTS, "inputs": ["joint.j.position"], "history": {"x": 1}},
}


def project_file():
    """Each table is given a wrong key, and answers with the right ones."""
    keys = {table: list(own) for table, own in _UNLISTED_KEYS.items()}
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(errors, "_MOST_LISTED", 999):
        Path(folder, "robot.xml").write_text(_MODEL)
        for table, line in _WRONG_KEYS.items():
            Path(folder, "realgap.toml").write_text(f'model = "robot.xml"\n{line}')
            keys[table] = _answer(rg.load, folder)
        keys |= {table: _answer(parse_layout, wrong) for table, wrong in _WRONG_LAYOUTS.items()}
    for name in BUNDLED:  # events have tables of their own
        keys[f"[task] {name}"].remove("events")
    keys |= {"effects name": (*bundled(), "lidar", "camera"), "[[events]] kind": EVENTS}
    return {table: dict.fromkeys(("", *keys[table]), "") for table in sorted(keys)}


def _answer(parse, wrong):
    try:
        parse(wrong)
    except rg.InputError as error:
        listed = re.search(r"(?:[Kk]eys|Settings) are (.*)\.$", str(error))
        assert listed, error
        return listed[1].split(", ")
    raise AssertionError("a wrong key was accepted")
