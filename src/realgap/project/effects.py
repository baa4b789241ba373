"""`effects = [...]`: bundled effects and the user's own."""

from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from realgap.effects.catalogue import bundled, parse_effect
from realgap.effects.part import OnPart
from realgap.errors import InputError, at, choices
from realgap.parameters.names import matches, split, whole
from realgap.robot import Robot
from realgap.robot.effect import Effect
from realgap.robot.signals import is_condition
from realgap.worlds.assembly import assemble


def parse_effects(robot: Robot, entries: Iterable[Any], folder: Path) -> list[Effect]:
    """The effects that these entries name, with one for each part that a wildcard matches."""
    effects: list[Effect] = []
    for entry in entries:
        effect = parse_effect(entry, folder)
        with at(f'"{entry["name"] if isinstance(entry, dict) else entry}"'):
            parts = assemble(robot).parts
            effects += effect.on_each(parts) if isinstance(effect, OnPart) else [effect]
    return effects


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
