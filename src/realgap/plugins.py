"""Finding a task or an effect by its bundled name, or as "module:object" in the user's code."""

import dataclasses
import importlib
import importlib.machinery
import importlib.util
import inspect
import sys
import traceback
import types
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from realgap import extras
from realgap.errors import InputError, choices, listed

T = TypeVar("T")
_SOURCES: set[str] = set()  # the files of the user's own tasks and effects
_PACKAGE = "realgap_project"


def build(
    kind: type[T],
    name: object,
    settings: Mapping[str, Any],
    bundled: Mapping[str, type[T]],
    folder: Path | None,
) -> T:
    """Make the `kind` of thing that `name` names. A module is looked for in `folder` first."""
    word = kind.__name__.lower()
    if not isinstance(name, str):
        raise InputError(f'needs name = "...": a bundled {word}, or "module:object".')
    if ":" in name:
        found = find(name, folder)
    elif name in bundled:
        found = bundled[name]
    else:
        raise InputError(
            f'there is no {word} "{name}". {choices(name, bundled, f"The bundled {word}s")} '
            'Name your own as "module:object".'
        )
    if isinstance(found, type) and issubclass(found, kind):
        _check_methods(kind, found)
        check_settings(found, settings)
        return found(**settings)
    if isinstance(found, kind):
        _check_methods(kind, type(found))
        check_settings(type(found), settings, complete=False)
        return dataclasses.replace(found, **settings) if settings else found  # type: ignore[type-var]
    raise InputError(f'"{name}" is neither a subclass of realgap.{kind.__name__} nor one of them.')


def is_users(source: str) -> bool:
    """Whether a file holds a task, effect or policy that a project has named."""
    return source in _SOURCES


def explained(error: Exception) -> str | None:
    """The place and cause of an error that passed through the user's own code; else None."""
    passed = [*traceback.extract_tb(error.__traceback__), *getattr(error, "frames_elsewhere", ())]
    frames = [frame for frame in passed if is_users(frame.filename)]
    if not frames:
        return None
    last, cause = frames[-1], traceback.format_exception_only(error)[-1].strip()
    hint = "\nSignals are arrays. For a controller of one robot, add [policy] each_world = true."
    hint *= "truth value of an array" in cause or "to Python scalars" in cause
    hint += _keys(error, last.line or "") if isinstance(error, KeyError) else ""
    return f"{last.filename}, line {last.lineno}, in {last.name}: {cause}\n    {last.line}{hint}"


def _keys(error: KeyError, line: str) -> str:
    """The valid names of the mapping, such as a task's state, in which a line looked for one."""
    wrong, frames = str(*error.args[:1]), list(traceback.walk_tb(error.__traceback__))
    own = [frame for frame, _ in frames if is_users(frame.f_code.co_filename)]
    for name, value in own[-1].f_locals.items() if own else ():
        if f"{name}[" in line and isinstance(value, Mapping) and wrong not in value:
            if parts := [key for key in map(str, value) if key.startswith(f"{wrong}[")]:
                return f"\nA vector goes by its components: {listed(parts)}."
            more = " Ask for more in `reads`." * (name in ("state", "signals"))
            return "\n" + choices(wrong, map(str, value), f"The names in {name}") + more
    return ""


def _check_methods(kind: type, made: type) -> None:
    """Raise InputError unless each method can be called as `kind`'s own is."""
    for name, own in vars(kind).items():
        theirs = inspect.getattr_static(made, name, None)
        if name[0] != "_" and inspect.isfunction(own) and inspect.isfunction(theirs):
            arguments = list(inspect.signature(own).parameters)
            try:
                inspect.signature(theirs).bind(*arguments)
            except TypeError:
                raise InputError(
                    f"{made.__name__}.{name} must take ({', '.join(arguments)})."
                ) from None


def find(name: str, folder: Path | None) -> Any:
    """What "module:object" names."""
    module_name, _, attribute = name.partition(":")
    module_name = module_name.removesuffix(".py")
    source = folder / f"{module_name.replace('.', '/')}.py" if folder else None
    try:
        with extras.importing("it"):
            if source and source.is_file():
                module = _run_file(module_name, source)
            else:
                module = importlib.import_module(module_name)
    except Exception as error:  # the user's module may raise anything
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(source)]
        place = f"{source}, line {frames[-1].lineno}: " if frames else ""
        raise InputError(f'cannot import "{module_name}": {place}{error}') from None
    if not hasattr(module, attribute):
        names = [key for key in vars(module) if not key.startswith("_")]
        raise InputError(
            f'"{module_name}" has no "{attribute}". {choices(attribute, names, "Its names")}'
        )
    if module.__file__ and not module_name.startswith("realgap."):
        _SOURCES.add(module.__file__)
    return getattr(module, attribute)


def _run_file(name: str, source: Path) -> types.ModuleType:
    """Import one file. Two projects may each have a module of this name, so it is never reused.

    For that time its folder is a package, so that `from .other import ...` finds its neighbours.
    """
    loader = importlib.machinery.SourceFileLoader(name, str(source))
    specification = importlib.util.spec_from_loader(f"{_PACKAGE}.{source.stem}", loader)
    assert specification is not None
    module, package = importlib.util.module_from_spec(specification), types.ModuleType(_PACKAGE)
    module.__name__, module.__file__, package.__path__ = name, str(source), [str(source.parent)]
    sys.modules[_PACKAGE] = package
    earlier = sys.modules.get(name)
    sys.modules[name] = module
    sys.path.insert(0, str(source.parent))
    try:
        loader.exec_module(module)
    finally:
        for neighbour in [key for key in sys.modules if key.partition(".")[0] == _PACKAGE]:
            _SOURCES.add(getattr(sys.modules.pop(neighbour), "__file__", str(source)))
        sys.path.remove(str(source.parent))
        if earlier is not None:
            sys.modules[name] = earlier
    return module


def check_settings(made: type, settings: Mapping[str, Any], complete: bool = True) -> None:
    """Raise InputError unless the keys and types of `settings` suit `made(**settings)`."""
    accepted = {k: p for k, p in inspect.signature(made).parameters.items() if k[0] != "_"}
    for key, value in settings.items():
        if key not in accepted:
            raise InputError(f'there is no setting "{key}". {choices(key, accepted, "Settings")}')
        if not _is_a(value, accepted[key].annotation):
            wanted = _described(accepted[key].annotation)
            raise InputError(f"{key} = {value!r} is of the wrong type. Give {wanted}.")
    for key, parameter in accepted.items():
        if complete and parameter.default is parameter.empty and key not in settings:
            raise InputError(f'the setting "{key}" is missing.')


def _described(annotation: Any) -> str:
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        return ", or ".join(_described(part) for part in parts if part is not type(None))
    if origin in (dict, Mapping):
        return f"a table with {_described(parts[1])} for each name"
    words = {float: "a number", int: "a whole number", str: "text in quotes", bool: "true or false"}
    return words.get(annotation, "a list")


def _is_a(value: Any, annotation: Any) -> bool:
    """Whether a value from a project file suits an annotation. Unfamiliar annotations pass."""
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        return any(_is_a(value, part) for part in parts)
    if origin in (dict, Mapping):
        return isinstance(value, Mapping) and all(_is_a(v, parts[1]) for v in value.values())
    if origin is not None:
        return not isinstance(value, str | int | float) or origin is typing.Literal
    if annotation is float:
        return type(value) in (int, float) and abs(value) < float("inf")
    return type(value) is annotation if annotation in (int, str, bool, type(None)) else True
