"""A model, its effects, and the signals that command and measure it."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from realgap.errors import InputError, at, expect
from realgap.parallel.pieces import sent_once
from realgap.parameters.names import split
from realgap.robot.effect import Effect
from realgap.robot.model import Model, free_bodies
from realgap.robot.signals import command_unit, components, is_condition, measurement_unit

_STAGES = ("commands", "physics", "measurements")


@dataclass(frozen=True)
class Command:
    """A signal that drives the robot. A target needs gains, unless the model has them."""

    name: str
    _: KW_ONLY
    kp: float | None = None  # N·m/rad, or N/m
    kd: float | None = None  # N·m·s/rad, or N·s/m


@sent_once
@dataclass(frozen=True, eq=False, init=False)
class Robot:
    """What is simulated.

    Every robot has parameters for its masses, joints, drives and sensors; `effects` add to them.
    A measured vector, such as `body.base.gyro`, is held as its components.
    """

    model: Model
    commands: tuple[Command, ...]
    measurements: tuple[str, ...]
    effects: tuple[Effect, ...]
    priors: Mapping[str, Any]  # what is known before a fit, as in `[fit]`
    prescribed: tuple[str, ...]  # logged signals that a replay follows instead of simulating them

    def __init__(
        self,
        model: Model,
        commands: Iterable[Command | str] = (),
        measurements: Iterable[str] = (),
        *,
        effects: Iterable[Effect] = (),
        priors: Mapping[str, Any] | None = None,
        prescribed: Iterable[str] = (),
    ) -> None:
        expect(model, Model, "`rg.read_model(path)` reads one.")
        driven = tuple(Command(c) if isinstance(c, str) else c for c in commands)
        for command in driven:
            with at(f'[commands] "{command.name}"'):
                command_unit(model, command.name)
                is_loop = split(command.name).quantity.startswith("target")
                if not is_loop and (command.kp, command.kd) != (None, None):
                    raise InputError("only a target or a target_velocity takes kp and kd.")
        measured = []
        for name in measurements:
            with at(f'[measurements] "{name}"'):
                measurement_unit(model, name)
                if is_condition(name):
                    raise InputError("it can only be followed, so add prescribed = true.")
            measured += components(name)
        followed = []
        for name in prescribed:
            with at(f'[measurements] "{name}"'):
                _check_prescribed(model, name)
            followed += components(name)
        added = tuple(effects)
        for effect in added:
            _check_stage(effect)
        object.__setattr__(self, "model", model)
        object.__setattr__(self, "commands", driven)
        object.__setattr__(self, "measurements", tuple(dict.fromkeys(measured)))
        object.__setattr__(self, "effects", added)
        object.__setattr__(self, "priors", dict(priors or {}))
        object.__setattr__(self, "prescribed", tuple(dict.fromkeys(followed)))

    @property
    def command_names(self) -> tuple[str, ...]:
        return tuple(command.name for command in self.commands)

    @functools.cached_property
    def reported(self) -> tuple[str, ...]:
        """The measurements, and then what effects such as a LiDAR sense."""
        return tuple(dict.fromkeys((*self.measurements, *self._senses)))

    @functools.cached_property
    def _senses(self) -> dict[str, str]:
        return {name: unit for effect in self.effects for name, unit in effect.senses.items()}

    def unit(self, signal: str) -> str:
        """The SI unit of a command, or of a signal that it reports."""
        if signal in self._senses:
            return self._senses[signal]
        is_command = signal in self.command_names
        return (command_unit if is_command else measurement_unit)(self.model, signal)


def _check_prescribed(model: Model, name: str) -> None:
    measurement_unit(model, name)
    kind, owner, quantity, _ = split(name)
    floats = kind == "body" and owner in free_bodies(model.compiled)
    of_state = kind == "joint" or (floats and quantity not in ("velocimeter", "accelerometer"))
    if not (of_state or is_condition(name)):
        raise InputError(
            "only a joint's position or velocity, a free body's position, orientation, velocity "
            "or gyro, a battery's voltage or an actuator's temperature can be prescribed."
        )


def _check_stage(effect: Effect) -> None:
    """A `step` with no stage, or a misspelt one, would silently never run."""
    made = type(effect)
    steps = made.step is not Effect.step or made.steps is not Effect.steps
    if steps and effect.stage not in _STAGES:
        raise InputError(
            f"the effect {made.__name__} has a step, so its stage must be one of "
            f"{', '.join(map(repr, _STAGES))}, not {effect.stage!r}."
        )
    if effect.stage and not steps:
        raise InputError(f"the effect {made.__name__} has a stage, but no step.")
