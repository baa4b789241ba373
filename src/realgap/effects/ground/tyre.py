"""A tyre that slips, as a force at a mount of a vehicle on level ground."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import mujoco
import numpy as np

from realgap.arrays import Named, namespace
from realgap.effects.ground.loads import static_loads
from realgap.effects.part import OnPart, Parts, quantity
from realgap.effects.thruster import add_thruster
from realgap.errors import InputError, choices
from realgap.parameters import Distribution, Parameter, Randomness
from realgap.parameters.distributions import Amount, Near, Times
from realgap.robot.effect import TIMESTEP

_GRAVITY = 9.81  # m/s²
_STEPS = 2.5  # a tyre takes at least this many steps to stop its load, or it would chatter
_FLEX_STEPS = 8
_SLIDING = 3.0  # flex ends at this many times the slip at which a linear tyre would lose its grip


@dataclass(frozen=True)
class Tyre(OnPart):
    """It rolls along the mount's x axis, turned about z by the `ctrl` of the actuator `steering`.

    Sideways it follows Pacejka's formula. It carries `drive_share` of the force of the actuator
    `drive`, and the two forces together stay within `grip` times its load.
    """

    kind: ClassVar = "mount"
    stage: ClassVar = "physics"

    mount: str = "*"
    _: KW_ONLY
    steering: str = ""
    drive: str = ""
    drive_share: float = 1.0

    grip: float = quantity(0.8, low=1e-3)
    cornering: float = quantity(8.0, "1/rad", low=1e-3)
    tyre_shape: float = quantity(1.3, low=1.0, high=2.0)
    rolling: float = quantity(0.015)

    @property
    def reads(self) -> tuple[str, ...]:
        return (f"{self.stem}.velocimeter", *[f"actuator.{self.drive}.force"] * bool(self.drive))

    def check(self, parts: Parts) -> None:
        super().check(parts)
        model, commanded = parts.model, list(parts.actuators.values())
        if not model.body_weldid[model.site(self.mount).bodyid[0]] or not model.opt.gravity.any():
            raise InputError(f'"{self.mount}" must be on a body that moves, under gravity.')
        tyres = [effect for effect in parts.robot.effects if isinstance(effect, Tyre)]
        if sum(tyre.mount == self.mount for tyre in tyres) > 1:
            raise InputError(f'the mount "{self.mount}" has two tyres.')
        for name in filter(None, (self.steering, self.drive)):
            if name not in commanded:
                hint = choices(name, commanded, "The commanded actuators")
                raise InputError(f'no command drives an actuator "{name}". {hint}')
        if self.drive:
            motor = model.actuator(self.drive)
            if motor.trntype[0] != mujoco.mjtTrn.mjTRN_SITE or (motor.gear != np.eye(6)[0]).any():
                raise InputError(f'"{self.drive}" must push at a mount, with gear="1 0 0 0 0 0".')
            shares = [tyre.drive_share for tyre in tyres if tyre.drive == self.drive]
            if self.drive_share < 0 or sum(shares) > 1 + 1e-6:
                raise InputError(
                    f'give each tyre of "{self.drive}" a drive_share, from 0 up and 1 at most in '
                    f"all. They are {shares}."
                )

    def edit(self, spec: mujoco.MjSpec) -> None:
        for axis, gear in zip("xy", np.eye(6), strict=False):
            add_thruster(spec, f"{self.mount}.tyre_{axis}", self.mount, gear)

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        yield from super().parameters(model)
        motors, own = map(model.actuator, range(model.nactuator)), model.site(self.mount).id
        roots = model.body_rootid[model.site_bodyid]
        mounts = [m.trnid[0] for m in motors if m.name.endswith(".tyre_x")]
        mounts = [mount for mount in mounts if roots[mount] == roots[own]]
        load = static_loads(model, roots[own], mounts)[mounts.index(own)]
        chassis = model.body(int(np.argmax(model.body_mass * (model.body_rootid == roots[own]))))
        yield Parameter(
            f"{self.stem}.load", float(load), "N", 1e-9, follows=f"body.{chassis.name}.mass"
        )

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        return {
            "grip": Times(self.grip, 1.5),
            "cornering": Times(self.cornering, 2.0),
            "tyre_shape": Near(self.tyre_shape, 0.15),
            "rolling": Amount.around(self.rolling, 0.2),
        }

    def start(self, signals: Named, parameters: Named) -> Any:
        """The slip that has built up."""
        return 0 * self.value(parameters, "grip")

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        grip, cornering, shape, rolling, load = (
            self.value(parameters, name)
            for name in ("grip", "cornering", "tyre_shape", "rolling", "load")
        )
        xp = namespace(grip)
        angle = signals[f"actuator.{self.steering}.ctrl"] if self.steering else 0 * grip
        cos, sin = xp.cos(angle), xp.sin(angle)
        x, y = (signals[f"{self.stem}.velocimeter[{axis}]"] for axis in "xy")
        along, across = cos * x + sin * y, cos * y - sin * x
        crawl = _STEPS * parameters[TIMESTEP] * _GRAVITY  # m/s for each unit of force over load
        # Slip is `across` over `along`, which is too stiff to step at a crawl. There the rest of it
        # builds up over a few steps, as a tyre's flex does, so that a steady turn comes out exact.
        speed, built = xp.maximum(abs(along), crawl * cornering), state
        slip = across / speed + (1 - abs(along) / speed) * built
        sliding = _SLIDING * grip / cornering
        built = (built + (slip - built) / _FLEX_STEPS).clip(-sliding, sliding)
        bent = xp.atan(cornering * xp.atan(slip) / (shape * grip))
        side = -grip * load * xp.sin(shape * bent)
        pushed = self.drive_share * signals[f"actuator.{self.drive}.force"] if self.drive else 0.0
        ahead = pushed - load * (along / crawl).clip(-rolling, rolling)
        held = 1 / (xp.hypot(ahead, side) / (grip * load)).clip(1)
        # The drive has pushed the body itself, so only the difference is added.
        return built, {
            f"actuator.{self.mount}.tyre_x.ctrl": held * (cos * ahead - sin * side) - pushed,
            f"actuator.{self.mount}.tyre_y.ctrl": held * (sin * ahead + cos * side),
        }
