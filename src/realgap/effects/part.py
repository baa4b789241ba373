"""What the effects on one joint, actuator, sensor or body have in common."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import mujoco

from realgap.arrays import Array, Named
from realgap.errors import InputError, choices
from realgap.parameters import Distribution, Parameter
from realgap.parameters.names import matches, split, whole
from realgap.robot import Robot
from realgap.robot.effect import Effect
from realgap.robot.model import SLIDE, scalar_joints
from realgap.robot.signals import components, frame_unit, sensor_of


class Parts(NamedTuple):
    """A robot with its drives, for an effect to find where it applies."""

    robot: Robot
    model: mujoco.MjModel
    actuators: Mapping[str, str]  # command: its actuator


def quantity(
    nominal: float, unit: str = "", low: float = 0.0, high: float = math.inf, axes: str = ""
) -> Any:
    """A setting that is also a parameter, of which the setting is the nominal value.

    `{length}`, `{force}` and `{signal}` in the unit stand for those of the part. With `axes`, such
    as "xyz", there is a parameter for each.
    """
    described = {"unit": unit, "low": low, "high": high, "axes": axes}
    return dataclasses.field(default=nominal, metadata=described, kw_only=True)


@dataclass(frozen=True)
class OnPart(Effect):
    """An effect on the part that its first setting names. Each `quantity` is a parameter."""

    kind: ClassVar[str]  # the name of that setting

    suspect: ClassVar[bool] = False
    """Whether `fit --explain` tries it unasked."""

    @functools.cached_property
    def target(self) -> str:
        return getattr(self, self.kind)

    @functools.cached_property
    def stem(self) -> str:
        """How its parameters' names begin."""
        return f"{self.kind}.{self.target}"

    @classmethod
    def targets(cls, parts: Parts) -> list[str]:
        """The parts that it can act on."""
        return parts.robot.model.names(cls.kind)

    @classmethod
    def suspects(cls, parts: Parts) -> list[Self]:
        """Where `fit --explain` tries it."""
        return [cls(**{cls.kind: name}) for name in cls.targets(parts)] if cls.suspect else []

    def on_each(self, parts: Parts) -> list[Self]:
        """One of these for each part that its target, which may hold `*`, matches."""
        valid = self.targets(parts)
        if found := [name for name in valid if matches(self.target, name)]:
            return [dataclasses.replace(self, **{self.kind: name}) for name in found]
        hint = choices(self.target, valid, f"The {self.kind} names that it can take")
        raise InputError(f'it cannot act on the {self.kind} "{self.target}". {hint}')

    def check(self, parts: Parts) -> None:
        """Raise InputError unless the target and the settings suit this robot."""
        if self.on_each(parts) != [self]:
            raise InputError("name its parts in full. Only a project file expands a wildcard.")
        for setting in self._quantities():
            low, high = setting.metadata["low"], setting.metadata["high"]
            if not low <= (value := getattr(self, setting.name)) <= high:
                raise InputError(f"{setting.name} must be from {low:g} to {high:g}, not {value}.")

    def units(self, model: mujoco.MjModel) -> Mapping[str, str]:
        return {"length": "m", "force": "N"}

    def axes(self, declared: str) -> list[str]:
        """The endings of the parameters of one quantity."""
        return [f"[{axis}]" for axis in declared] or [""]

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        """The prior of each quantity that a fit estimates. See `Effect.priors` for `scales`."""
        return {}

    def value(self, parameters: Named, name: str) -> Array:
        """One of its own quantities, in each world."""
        return parameters[f"{self.stem}.{name}"]

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        for setting in self._quantities():
            unit, low, high, axes = setting.metadata.values()
            nominal = float(getattr(self, setting.name))
            for key, own in self.units(model).items():
                unit = unit.replace(f"{{{key}}}", own).replace("(N)", "N")
            for axis in self.axes(axes):
                yield Parameter(f"{self.stem}.{setting.name}{axis}", nominal, unit, low, high)

    def priors(
        self, model: mujoco.MjModel, scales: Mapping[str, float]
    ) -> Mapping[str, Distribution]:
        sizes, named = self.sizes(model, scales), {}
        for parameter in self.parameters(model):
            key = parameter.name.removeprefix(f"{self.stem}.")
            if prior := sizes.get(key) or sizes.get(split(parameter.name).quantity):
                named[parameter.name] = prior
        return named

    def _quantities(self) -> list[dataclasses.Field[Any]]:
        return [setting for setting in dataclasses.fields(self) if "unit" in setting.metadata]


def _joint_units(joint: Any) -> dict[str, str]:
    slides = int(joint.type[0]) == SLIDE
    return {"length": "m" if slides else "rad", "force": "N" if slides else "N·m"}


@dataclass(frozen=True)
class OnJoint(OnPart):
    """An effect on one joint. Each `quantity` is a parameter, `joint.<joint>.<quantity>`."""

    kind: ClassVar = "joint"
    joint: str = "*"

    @classmethod
    def suspects(cls, parts: Parts) -> list[Self]:
        measured = {split(n).owner for n in parts.robot.measurements if n.startswith("joint.")}
        return [effect for effect in super().suspects(parts) if effect.joint in measured]

    def units(self, model: mujoco.MjModel) -> Mapping[str, str]:
        return _joint_units(model.joint(self.joint))

    def dof(self, model: mujoco.MjModel) -> int:
        return int(model.joint(self.joint).dofadr[0])

    def priors(
        self, model: mujoco.MjModel, scales: Mapping[str, float]
    ) -> Mapping[str, Distribution]:
        return super().priors(model, scales) if f"{self.stem}.load" in scales else {}


@dataclass(frozen=True)
class OnActuator(OnPart):
    """An effect on one actuator. Each `quantity` is a parameter, `actuator.<name>.<quantity>`."""

    kind: ClassVar = "actuator"
    actuator: str = "*"

    loops: ClassVar[bool | None] = None
    """True if it needs a position loop on a joint, and False if it needs a plain motor on one."""

    @classmethod
    def targets(cls, parts: Parts) -> list[str]:
        found, joints = [], scalar_joints(parts.model)
        for name in parts.actuators.values():
            actuator = parts.model.actuator(name)
            joint = actuator.trntype[0] == mujoco.mjtTrn.mjTRN_JOINT
            joint = joint and parts.model.joint(actuator.trnid[0]).name in joints
            loop = actuator.biastype[0] and actuator.biasprm[1 : 2 if cls.loops else 3].any()
            if cls.loops is None or (joint and bool(loop) == cls.loops):
                found.append(name)
        return found

    @functools.cached_property
    def ctrl(self) -> str:
        return f"{self.stem}.ctrl"

    def units(self, model: mujoco.MjModel) -> Mapping[str, str]:
        actuator = model.actuator(self.actuator)
        if actuator.trntype[0] != mujoco.mjtTrn.mjTRN_JOINT:
            return {"length": "m", "force": "N", "signal": "ctrl"}
        units, signal = _joint_units(model.joint(actuator.trnid[0])), "ctrl"
        if actuator.gear[0] == 1 and actuator.gaintype[0] == mujoco.mjtGain.mjGAIN_FIXED:
            gain, (_, kp, kd) = actuator.gainprm[0], -actuator.biasprm[:3]
            signal = units["length"] if gain == kp else signal
            signal = units["force"] if (gain, kp, kd) == (1, 0, 0) else signal
        return {**units, "signal": signal}

    def allow_bias(self, spec: mujoco.MjSpec) -> None:
        """Let the actuator's force have a constant part, and one that goes with its speed."""
        actuator = spec.actuator(self.actuator)
        if actuator.biastype == mujoco.mjtBias.mjBIAS_NONE:
            actuator.biastype, actuator.biasprm[:3] = mujoco.mjtBias.mjBIAS_AFFINE, 0
        if actuator.biastype != mujoco.mjtBias.mjBIAS_AFFINE:
            raise InputError(f'"{self.actuator}" is neither a plain motor nor a plain loop.')


@dataclass(frozen=True)
class OnSensor(OnPart):
    """Its target is a measurement, or a whole vector such as `body.base.gyro`."""

    kind: ClassVar = "signal"
    stage: ClassVar = "measurements"
    signal: str = "*"

    measures: ClassVar[tuple[str, ...]] = ()
    """The quantities that it can act on; by default, all but orientations."""

    turns: ClassVar[bool] = False
    """True if by default it can act on orientations too."""

    @classmethod
    def targets(cls, parts: Parts) -> list[str]:
        names = dict.fromkeys(map(whole, parts.robot.measurements))
        if not cls.measures:
            return [name for name in names if cls.turns or split(name).quantity != "orientation"]
        return [name for name in names if split(name).quantity in cls.measures]

    @functools.cached_property
    def stem(self) -> str:
        return sensor_of(self.signal)

    def axes(self, declared: str) -> list[str]:
        """`axes="*"` gives a quantity a parameter for each component of the signal."""
        if declared != "*":
            return super().axes(declared)
        return list(self._endings.values())

    def channels(self, signals: Mapping[str, Any]) -> dict[str, str]:
        """Each of its components that is measured, and the ending of that one's parameters."""
        return {name: ending for name, ending in self._endings.items() if name in signals}

    @functools.cached_property
    def _endings(self) -> dict[str, str]:
        return {name: name.removeprefix(self.signal) for name in components(self.signal)}

    def units(self, model: mujoco.MjModel) -> Mapping[str, str]:
        kind, owner, measured, _ = split(self.signal)
        if kind != "joint":
            return {"signal": frame_unit(measured)}
        return {
            "signal": _joint_units(model.joint(owner))["length"] + "/s" * (measured != "position")
        }


@dataclass(frozen=True)
class OnBody(OnPart):
    """An effect on one body. Each `quantity` is a parameter, `body.<body>.<quantity>`."""

    kind: ClassVar = "body"
    body: str = "*"


@dataclass(frozen=True)
class OnWorld(OnPart):
    kind: ClassVar = "world"

    @property
    def target(self) -> str:
        return "world"

    @property
    def stem(self) -> str:
        return "world"

    def on_each(self, parts: Parts) -> list[Self]:
        return [self]
