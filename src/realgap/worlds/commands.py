"""A robot's commands, from the names and shapes that callers give to those that effects see."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError, choices
from realgap.robot.signals import LOOP_SETTINGS
from realgap.worlds.assembly import Assembly


class Commands:
    def __init__(self, assembly: Assembly, count: int) -> None:
        self._assembly, self._count = assembly, count
        self._stems = {f"actuator.{name}" for name in assembly.actuators.values()}

    def inner(self, name: str) -> str:
        """What effects call a command or one of its settings."""
        command, _, setting = name.rpartition(".")
        stems = self._assembly.actuators
        if name in stems:
            return f"actuator.{stems[name]}.ctrl"
        return f"actuator.{stems[command]}.{setting}" if command in stems else name

    def is_setting(self, name: str) -> bool:
        stem, _, setting = name.rpartition(".")
        return setting in LOOP_SETTINGS and stem in self._stems

    def blocks(
        self, commands: Mapping[str, Array | float], ticks: int, xp: Any = np
    ) -> dict[str, Array]:
        """Every command, (world, tick), by its inner name."""
        blocks, names, shape = {}, self._assembly.actuators, (self._count, ticks)
        prescribed = self._assembly.robot.prescribed
        for name, value in {**dict.fromkeys(names, 0.0), **commands}.items():
            inner, given = self.inner(name), xp.asarray(value)
            if not (name in names or name in prescribed or self.is_setting(inner)):
                raise InputError(f'"{name}" is no command. {choices(name, names, "Commands")}')
            given = given[:, None] if given.ndim == 1 else given
            if xp is np:
                blocks[inner] = np.empty(shape, order="F")
                blocks[inner][:] = given
            else:
                blocks[inner] = xp.broadcast_to(given.astype(float), shape)
        return blocks | {f"actuator.{n}.sent": blocks[f"actuator.{n}.ctrl"] for n in names.values()}

    def breaks(self, sent: Named, ticks: int) -> set[int]:
        """The ticks at which the engine must stop for a prescribed state or new settings."""
        breaks = {0, ticks}
        for name in sent:
            if name in self._assembly.state:
                return set(range(ticks + 1))
            if self.is_setting(name):
                changed = np.abs(np.diff(sent[name])) > 1e-9 * np.abs(sent[name][:, 1:])
                breaks.update((np.flatnonzero(changed.any(axis=0)) + 1).tolist())
        return breaks
