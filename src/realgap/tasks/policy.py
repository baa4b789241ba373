"""The policies that realgap trains: from what a task shows to commands."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from realgap import files
from realgap.arrays import Array, Named, namespace
from realgap.errors import InputError, listed

POLICY = "policy.json"  # its name in a folder of results
CLIP = 5.0  # deviations, past which a network's input is cut off
FRAMES = 3  # the steps that a policy with a memory keeps exactly
_AVERAGES = (1 / 16, 1 / 4, 1.0)  # their time constants, as shares of the memory


@dataclass(frozen=True)
class Round:
    """One round of training."""

    reward: float  # mean per step
    success: float  # of the kept candidates, or of PPO's episodes without exploration
    steps: int = 0  # of the policy, in all rounds so far


@dataclass(frozen=True)
class Widened:
    """How far adaptive randomization took one parameter."""

    name: str
    unit: str
    began: tuple[float, float]  # the 5 and 95 % points of its spread
    reached: tuple[float, float]  # those points, moved out as far as the policy held


@dataclass(frozen=True)
class Caution:
    """The widened policy, and a copy that trained on without widening, in the nominal world."""

    reward: float
    success: float
    narrow_reward: float
    narrow_success: float
    trials: int


@dataclass(frozen=True, eq=False)
class TrainedPolicy:
    """A command is its range's middle, plus half the range times a share from -1 to 1."""

    kind: ClassVar[str]
    inputs: tuple[str, ...]  # as the task's `observe` names them
    ranges: Mapping[str, tuple[float, float]]  # of each command
    rate: float  # Hz
    trained_on: str = field(default="", kw_only=True)
    training_ranges: Mapping[str, tuple[float, float]] = field(
        default_factory=dict, repr=False, kw_only=True
    )
    """The least and greatest value that each parameter had in training."""
    rounds: tuple[Round, ...] = field(default=(), repr=False, kw_only=True)
    diverged: int = field(default=0, kw_only=True)  # episodes of training that blew up
    stamp: Mapping[str, Any] = field(default_factory=dict, repr=False, kw_only=True)
    """A fingerprint of the `twin` that it was trained on, and a sample of its task's `observe`."""

    def __call__(self, observation: Named, state: Any = None) -> tuple[Named, Any]:
        if set(observation) != set(self.inputs):
            raise InputError(
                f"the policy was trained to see {listed(self.inputs)}, but the task shows "
                f"{listed(observation)}. Train it again."
            )
        shares, state = self.act(self.stacked(observation), state)
        return self.commands(shares), state

    def stacked(self, observation: Named) -> Array:
        seen = [observation[name] for name in self.inputs]
        return namespace(*seen).stack(seen, axis=-1)

    def act(self, seen: Array, state: Any) -> tuple[Array, Any]:
        """The shares, (world, command), from the inputs, (world, input); and the next state."""
        raise NotImplementedError

    def commands(self, shares: Array) -> Named:
        return {
            name: (low + high) / 2 + (high - low) / 2 * shares[:, i]
            for i, (name, (low, high)) in enumerate(self.ranges.items())
        }

    def save(self, path: str | Path) -> None:
        """To this file, or to `policy.json` in a folder that exists."""
        files.store(_file(path), "policy", {"kind": self.kind, **files.plain(self)})

    @staticmethod
    def load(path: str | Path) -> "TrainedPolicy":
        """Open a policy that `save` wrote, of whichever kind."""
        return _stored(_file(path))


@dataclass(frozen=True, eq=False)
class LinearPolicy(TrainedPolicy):
    """What the cross-entropy method trains: a weighted sum of the inputs for each command."""

    kind: ClassVar = "linear"
    weights: Array  # (command, input), or (world, command, input) for a policy in each world
    bias: Array  # (command,) or (world, command)

    def act(self, seen: Array, state: Any) -> tuple[Array, Any]:
        return ((self.weights * seen[:, None, :]).sum(axis=-1) + self.bias).clip(-1, 1), None


@dataclass(frozen=True, eq=False)
class NeuralPolicy(TrainedPolicy):
    """A network of tanh layers. With a `memory` it also sees a history of its inputs and shares:
    the last few steps, newest first, and then running averages. The history starts at zero."""

    kind: ClassVar = "neural"
    memory: float  # s
    mean: Array = field(repr=False)  # of each feature, in training
    deviation: Array = field(repr=False)
    layers: tuple[Array, ...] = field(repr=False)  # each (in + 1, out); the last row is the bias
    infers: Mapping[str, float] = field(default_factory=dict, repr=False, kw_only=True)
    """The share of each parameter's variance that the last hidden layer explained in training."""
    widened: tuple[Widened, ...] = field(default=(), repr=False, kw_only=True)
    caution: Caution | None = field(default=None, repr=False, kw_only=True)

    def act(self, seen: Array, state: Any) -> tuple[Array, Any]:
        shares = self.forward(self.normalised(self.features(seen, state))).clip(-1, 1)
        return shares, self.remember(seen, shares, state)

    @property
    def slots(self) -> int:
        """The history is (world, slot, input + command)."""
        return FRAMES + len(_AVERAGES) if self.memory else 0

    def features(self, seen: Array, history: Array | None) -> Array:
        if not self.memory:
            return seen
        past = self._or_empty(history, seen).reshape(len(seen), -1)
        return namespace(seen).concatenate([seen, past], axis=1)

    def normalised(self, features: Array) -> Array:
        return ((features - self.mean) / self.deviation).clip(-CLIP, CLIP)

    def forward(self, values: Array) -> Array:
        return through(self.layers, values)

    def remember(self, seen: Array, shares: Array, history: Array | None) -> Array | None:
        if not self.memory:
            return None
        history, xp = self._or_empty(history, seen), namespace(seen)
        now = xp.concatenate([seen, shares], axis=1)[:, None]
        pull = np.array(
            [[-math.expm1(-1 / (part * self.memory * self.rate))] for part in _AVERAGES]
        )
        averages = history[:, FRAMES:] + pull * (now - history[:, FRAMES:])
        return xp.concatenate([now, history[:, : FRAMES - 1], averages], axis=1)

    def _or_empty(self, history: Array | None, seen: Array) -> Array:
        shape = (len(seen), self.slots, len(self.inputs) + len(self.ranges))
        return np.zeros(shape) if history is None else history


def through(layers: Sequence[Array], values: Array) -> Array:
    """A network's outputs, in NumPy or in JAX."""
    for layer in layers[:-1]:
        values = namespace(values).tanh(values @ layer[:-1] + layer[-1])
    return values @ layers[-1][:-1] + layers[-1][-1]


def _file(path: str | Path) -> Path:
    return Path(path, POLICY) if Path(path).is_dir() else Path(path)


def _stored(path: Path) -> TrainedPolicy:
    with files.stored(path, "policy") as document:
        inputs, ranges = tuple(document["inputs"]), _pairs(document["ranges"])
        first = inputs, ranges, float(document["rate"])
        record: dict[str, Any] = {
            "trained_on": document["trained_on"],
            "training_ranges": _pairs(document["training_ranges"]),
            "rounds": tuple(Round(**entry) for entry in document["rounds"]),
            "diverged": document["diverged"],
            "stamp": dict(document["stamp"]),
        }
        for row in record["stamp"].get("observe", {}).values():
            np.array(row, float).reshape(4)
        policy: TrainedPolicy
        if document["kind"] == "linear":
            weights = np.array(document["weights"], float).reshape(len(ranges), len(inputs))
            bias = np.array(document["bias"], float).reshape(len(ranges))
            policy = LinearPolicy(*first, weights, bias, **record)
        elif document["kind"] == "neural":
            policy = NeuralPolicy(
                *first,
                float(document["memory"]),
                np.array(document["mean"], float),
                np.array(document["deviation"], float),
                tuple(np.array(layer, float) for layer in document["layers"]),
                infers=dict(document["infers"]),
                widened=tuple(
                    Widened(w["name"], w["unit"], tuple(w["began"]), tuple(w["reached"]))
                    for w in document["widened"]
                ),
                caution=Caution(**document["caution"]) if document["caution"] else None,
                **record,
            )
        else:
            raise ValueError('its kind is not "linear" or "neural"')
        shares = policy.act(np.zeros((1, len(inputs))), None)[0]
        if shares.shape != (1, len(ranges)) or not np.isfinite(shares).all():
            raise ValueError("its weights do not give one number for each command")
        return policy


def _pairs(entries: Mapping[str, list[float]]) -> dict[str, tuple[float, float]]:
    return {name: (float(low), float(high)) for name, (low, high) in entries.items()}
