"""The bundled effects by name, and effects as files spell them."""

import dataclasses
import re
from pathlib import Path
from typing import Any

from realgap import files, plugins
from realgap.robot.effect import Effect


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
    """Its bundled name, or else "module:Class"."""
    made = type(effect)
    names = {kind: name for name, kind in bundled().items()}
    return names.get(made, f"{made.__module__}:{made.__qualname__}")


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
