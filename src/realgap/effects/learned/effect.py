"""Forces from a neural network: on top of the physics, or in its place."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import mujoco
import numpy as np

from realgap.arrays import Array, Named, namespace
from realgap.effects.filters import smoothed
from realgap.effects.learned.inputs import FORMS, Input, features, turned
from realgap.effects.learned.network import familiarity, forward
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.parameters.names import split
from realgap.robot.effect import TIMESTEP, Effect, Field
from realgap.robot.model import free_bodies

_HEAVY = 1e12  # kg or kg·m²: an armature that no force but the network's can move
_FORGETS = 4.0  # lags


@dataclass(frozen=True)
class Learned(Effect):
    """A network from the state and recent commands to loads on joints and free bodies.

    In a grey box, its outputs are forces that add to the physics, and they fade out beyond the
    motion that it was trained on. In a black box they are accelerations: the physics is swamped by
    a huge armature, so that the engine only integrates them and works out what sensors read.
    """

    stage: ClassVar = "physics"

    box: Literal["grey", "black"]
    period: float  # s between its steps
    inputs: tuple[Input, ...] = field(repr=False)
    centres: tuple[float, ...] = field(repr=False)  # of each input's range in the logs
    radii: tuple[float, ...] = field(repr=False)  # half of that range
    outputs: tuple[str, ...]  # a free body's are in its own frame
    sizes: tuple[float, ...] = field(repr=False)  # what an output of 1 stands for, in SI units
    layers: tuple[tuple[tuple[float, ...], ...], ...] = field(repr=False)

    def __post_init__(self) -> None:
        try:
            object.__setattr__(self, "inputs", tuple(Input(*row) for row in self.inputs))
            centres, radii, sizes, *layers = self._arrays
            sound = (
                self.box in ("grey", "black")
                and self.period > 0
                and all(row.form in FORMS for row in self.inputs)
                and all(np.isfinite(array).all() for array in self._arrays)
                and centres.shape == radii.shape == (len(self.inputs),)
                and (radii > 0).all()
                and forward(layers, centres).shape == sizes.shape == (len(self.outputs),)
            )
        except (TypeError, ValueError, IndexError):
            sound = False
        if not sound:
            raise InputError("the learned network is damaged. Run `realgap fit --boxes` again.")

    @property
    def cpu_only(self) -> bool:  # type: ignore[override]
        """The engine needs double precision beside a black box's huge armature."""
        return self.box == "black"

    @property
    def rate(self) -> float:
        return 1 / self.period

    def edit(self, spec: mujoco.MjSpec) -> None:
        if self.box == "black":  # stops and contacts would push back however large the armature
            spec.option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
            spec.option.integrator = mujoco.mjtIntegrator.mjINT_EULER

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        if self.box == "black":
            yield Field("dof_armature", slice(None), np.full((1, model.nv), _HEAVY))
            for body in free_bodies(model):  # a force acts at the centre of mass, and must not turn
                yield Field("body_ipos", model.body(body).id, np.zeros((1, 3)))

    def memory(self, parameters: Named) -> float:
        return _FORGETS * max((row.size for row in self._commands), default=0.0)

    def start(self, signals: Named, parameters: Named) -> Any:
        return [self._sent(signals, row.signal) for row in self._commands]

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        state = self.filtered(state, signals, parameters[TIMESTEP])
        return state, self.loads(signals, self.respond(self.seen(signals, state)))

    def filtered(self, state: Sequence[Array], signals: Named, seconds: Array) -> list[Array]:
        """The filters of the commands, one step later."""
        return [
            smoothed(last, self._sent(signals, row.signal), np.asarray(row.size), seconds)
            for last, row in zip(state, self._commands, strict=True)
        ]

    def seen(self, signals: Named, commands: Sequence[Array]) -> Array:
        """The network's inputs, (..., input), scaled."""
        centres, radii, *_ = self._arrays
        return (features(self.inputs, signals, commands) - centres) / radii

    def respond(self, seen: Array) -> Array:
        """The network's outputs, (..., output), in units of `sizes`."""
        response = forward(self._arrays[3:], seen)
        return response * familiarity(seen) if self.box == "grey" else response

    def physical(self, signals: Named, response: Array) -> dict[str, Array]:
        """Each output in SI units, with forces and torques turned into the world's frame."""
        found = {name: response[..., i] * self.sizes[i] for i, name in enumerate(self.outputs)}
        for first in (name for name in self.outputs if name.endswith("[x]")):
            names = [f"{first.removesuffix('[x]')}[{axis}]" for axis in "xyz"]
            vector = turned(signals, split(first).owner, [found[name] for name in names])
            found |= zip(names, vector, strict=True)
        return found

    def loads(self, signals: Named, response: Array) -> dict[str, Array]:
        """What the engine gets."""
        return self.physical(signals, response * _HEAVY if self.box == "black" else response)

    def _sent(self, signals: Named, name: str) -> Array:
        """A command, (world,). A loop's gain may come as one number, and its switch not at all."""
        ctrl = signals[f"{name.rpartition('.')[0]}.ctrl"]
        return signals.get(name, 1.0) + namespace(ctrl).zeros_like(ctrl)

    @functools.cached_property
    def _commands(self) -> list[Input]:
        return [row for row in self.inputs if row.form == "command"]

    @functools.cached_property
    def _arrays(self) -> list[Array]:
        return [np.array(a, float) for a in (self.centres, self.radii, self.sizes, *self.layers)]
