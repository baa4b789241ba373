"""The bundled effects by name, and effects as files spell them."""

import dataclasses
import numbers
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from realgap import files, plugins
from realgap.errors import InputError
from realgap.robot.effect import Effect

_EXAMPLES = "realgap.examples."


def bundled() -> dict[str, type[Effect]]:
    """Each effect that `realgap.effects` offers, by its class's name in snake case."""
    from realgap import effects

    offered = (getattr(effects, name) for name in effects.__all__)
    return {
        re.sub(r"(?<!^)(?=[A-Z])", "_", made.__name__).lower(): made
        for made in offered
        if isinstance(made, type) and issubclass(made, Effect)
        if made.__module__ not in (Effect.__module__, effects.OnJoint.__module__)
    }


def name_of(effect: Effect) -> str:
    """Its bundled name, or else "module:Class". Files keep it, so the module is a public one."""
    made = type(effect)
    names = {kind: name for name, kind in bundled().items()}
    return names.get(made) or f"{_package_of(made) or made.__module__}:{made.__qualname__}"


def require_storable(effect: Effect) -> None:
    """Raise InputError for one of realgap's own that lives on files or code beyond its settings."""
    made = type(effect)
    own = made.__module__.startswith("realgap.") and not made.__module__.startswith(_EXAMPLES)
    if own and made not in bundled().values():
        settings = (getattr(effect, name) for name in spell_effect(effect) if name in vars(effect))
        if not (_package_of(made) and all(map(_is_plain, settings))):
            raise InputError(
                f"a twin with the effect {made.__name__} cannot be stored. Save the twin from "
                "before it got its site, its people or its locator."
            )


def _package_of(made: type) -> str | None:
    """The one of realgap's packages that offers a class."""
    name = ".".join(made.__module__.split(".")[:2])
    offered = getattr(sys.modules.get(name), "__all__", ()) if name.startswith("realgap.") else ()
    return name if made.__qualname__ in offered else None


def _is_plain(setting: Any) -> bool:
    if isinstance(setting, Mapping):
        return all(map(_is_plain, setting.values()))
    if isinstance(setting, tuple | list):
        return all(map(_is_plain, setting))
    return isinstance(setting, str | numbers.Real | None) or hasattr(setting, "restored")


def parse_effect(entry: Any, modules: Path | None) -> Effect:
    """An effect from a table of its `name` and settings, as in a project file."""
    if not isinstance(entry, dict):
        entry = {"name": entry}
    settings = {key: _frozen(value) for key, value in entry.items() if key != "name"}
    return plugins.build(Effect, entry.get("name"), settings, bundled(), modules)


def spell_effect(effect: Effect) -> dict[str, Any]:
    """The inverse of `parse_effect`."""
    settings: dict[str, Any] = files.plain(effect) if dataclasses.is_dataclass(effect) else {}
    return {"name": name_of(effect), **settings}


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
