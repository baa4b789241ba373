"""`effects = [...]`: bundled effects and the user's own."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from realgap.effects.catalogue import parse_effect
from realgap.effects.part import OnPart
from realgap.errors import at
from realgap.robot import Robot
from realgap.robot.effect import Effect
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


def with_effects(robot: Robot, entries: Iterable[Any], folder: Path) -> Robot:
    added = parse_effects(robot, entries, folder)
    return replace(robot, effects=(*robot.effects, *added)) if added else robot
