"""Policies: from what a task shows to commands."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from realgap import files
from realgap.arrays import Array, Named
from realgap.errors import InputError, listed

VERSION = 1


class Policy(Protocol):
    """Any function of this form can be run and stress-tested."""

    def __call__(self, observation: Named) -> Named:
        """Commands in SI units, (world,) by name, from what the task's `observe` gave."""


@dataclass(frozen=True)
class Round:
    """One round of training, over that round's attempts."""

    reward: float  # mean per step, of the kept candidates
    success: float  # their share of successes


@dataclass(frozen=True, eq=False)
class LinearPolicy:
    """A command is its range's middle plus half the range × clip(weights @ inputs + bias)."""

    inputs: tuple[str, ...]
    ranges: Mapping[str, tuple[float, float]]  # of each command
    weights: Array  # (command, input), or (world, command, input) for a policy in each world
    bias: Array  # (command,) or (world, command)
    rate: float  # Hz
    trained_on: str = ""
    training_ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict, repr=False)
    """The least and greatest value that each parameter had in training."""
    rounds: tuple[Round, ...] = field(default=(), repr=False)

    def __call__(self, observation: Named) -> Named:
        if set(observation) != set(self.inputs):
            raise InputError(
                f"the policy was trained to see {listed(self.inputs)}, but the task shows "
                f"{listed(observation)}. Train it again."
            )
        seen = np.stack([observation[name] for name in self.inputs], axis=-1)
        shares = np.clip((self.weights * seen[:, None, :]).sum(axis=-1) + self.bias, -1, 1)
        return {
            name: (low + high) / 2 + (high - low) / 2 * shares[:, i]
            for i, (name, (low, high)) in enumerate(self.ranges.items())
        }

    def save(self, path: str | Path) -> None:
        files.store(Path(path), "policy", VERSION, {"kind": "linear", **files.plain(self)})

    @classmethod
    def load(cls, path: str | Path) -> "LinearPolicy":
        with files.stored(Path(path), "policy", VERSION) as document:
            inputs, ranges = tuple(document["inputs"]), _pairs(document["ranges"])
            return cls(
                inputs,
                ranges,
                np.array(document["weights"], float).reshape(len(ranges), len(inputs)),
                np.array(document["bias"], float).reshape(len(ranges)),
                float(document["rate"]),
                document["trained_on"],
                _pairs(document["training_ranges"]),
                tuple(Round(**entry) for entry in document["rounds"]),
            )


def _pairs(entries: Mapping[str, list[float]]) -> dict[str, tuple[float, float]]:
    return {name: (float(low), float(high)) for name, (low, high) in entries.items()}
