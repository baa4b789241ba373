"""`effects = [...]`: bundled effects and the user's own."""

from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from realgap import extras, plugins
from realgap.effects.catalogue import bundled, parse_effect
from realgap.effects.part import OnPart
from realgap.errors import InputError, at, choices
from realgap.parameters.distributions import is_number
from realgap.parameters.names import matches, split, whole
from realgap.project.tables import Table, expanded
from realgap.robot import Robot
from realgap.robot.effect import Effect
from realgap.robot.signals import is_condition
from realgap.worlds.assembly import assemble


def parse_effects(robot: Robot, entries: Iterable[Any], folder: Path) -> list[Effect]:
    """The effects that these entries name, with one for each part that a wildcard matches."""
    effects: list[Effect] = []
    for entry in entries:
        effect = _parsed(entry, folder)
        with at(f'"{entry["name"] if isinstance(entry, dict) else entry}"'):
            parts = assemble(robot).parts
            effects += effect.on_each(parts) if isinstance(effect, OnPart) else [effect]
    return effects


def _parsed(entry: Any, folder: Path) -> Effect:
    """An effect with a method `on` may be given a `site`, which it cannot open by itself."""
    name = entry.get("name") if isinstance(entry, dict) and "site" in entry else None
    if not isinstance(name, str):
        return parse_effect(entry, folder)
    if not hasattr(plugins.find(name, folder) if ":" in name else bundled().get(name), "on"):
        return parse_effect(entry, folder)
    with at(f'"{name}"'):
        effect = parse_effect({key: value for key, value in entry.items() if key != "site"}, folder)
        with at("site"):
            return _on_site(effect, entry["site"], folder)


def _on_site(effect: Any, entries: Any, folder: Path) -> Effect:
    given = Table(entries, ("path", "at", "heading")).entries
    place, heading = given.get("at"), given.get("heading", 0.0)
    paired = isinstance(place, list) and len(place) == 2 and all(map(is_number, place))
    if not ("path" in given and paired and is_number(heading)):
        raise InputError('it needs path = "..." and at = [x, y]; a heading is a number, in rad.')
    extras.require("sites", "a site")
    from realgap.sites.storing import load_site

    return effect.on(
        load_site(folder / expanded(given["path"])), tuple(given["at"]), heading=heading
    )


def require_effects(robot: Robot, names: Iterable[str]) -> None:
    """Raise InputError for a parameter that only a bundled effect would give the robot."""
    parameters = assemble(robot).parameters
    for name in names:
        if any(matches(name, p) or matches(name, whole(p)) for p in parameters):
            continue
        kind, _, wanted, _ = split(name)
        owners = [
            f'"{key}"'
            for key, made in bundled().items()
            if issubclass(made, OnPart) and made.kind.replace("signal", "sensor") == kind
            if any(field.name == wanted and field.metadata for field in fields(made))
        ]
        if owners and not any(split(p).quantity == wanted for p in parameters):
            raise InputError(
                f'"{name}" belongs to an effect. Add {" or ".join(owners)} to effects = [...].'
            )


def require_heeded(robot: Robot) -> None:
    """Raise InputError for a prescribed voltage or temperature that would change nothing."""
    heeded = [name for effect in robot.effects for name in effect.heeds]
    for name in robot.prescribed:
        if is_condition(name) and name not in heeded:
            hint = choices(name, filter(is_condition, heeded), "Those that the effects take")
            raise InputError(f'[measurements] "{name}": no effect takes it. {hint}')


def with_effects(robot: Robot, entries: Iterable[Any], folder: Path) -> Robot:
    added = parse_effects(robot, entries, folder)
    return replace(robot, effects=(*robot.effects, *added)) if added else robot
