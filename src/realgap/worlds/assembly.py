"""A robot put together: its compiled model, its effects, and where each signal lives."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.effects.body import Body
from realgap.effects.delay import CommandDelay, SensorDelay
from realgap.effects.gain import Gain
from realgap.effects.joint import Joint
from realgap.effects.noise import SensorNoise
from realgap.effects.part import OnPart, Parts
from realgap.effects.sensors.gps import Gps
from realgap.effects.tendon import tendons_of
from realgap.errors import InputError, at
from realgap.parallel.pieces import sent_once
from realgap.parameters import Parameter
from realgap.parameters.names import select
from realgap.parameters.parameter import carried
from realgap.robot import Robot
from realgap.robot.drives import add_drives
from realgap.robot.effect import UNLIMITED, Effect
from realgap.robot.model import speed_limit
from realgap.robot.signals import components, sensor_of
from realgap.worlds.addresses import Address, add_sensors, sensor_addresses, state_addresses
from realgap.worlds.runs import runs_of


@sent_once
@dataclass(frozen=True, eq=False)
class Assembly:
    robot: Robot
    model: mujoco.MjModel
    effects: tuple[Effect, ...]  # in the order in which they act
    bound: tuple[Effect, ...]  # the same, as they step
    parameters: Mapping[str, Parameter]
    owned: tuple[tuple[str, ...], ...]  # the parameters of each effect
    actuators: Mapping[str, str]  # command: its actuator
    state: Mapping[str, Address]  # the signals that make up the state
    sensed: Mapping[str, Address]  # other true signals, which MuJoCo's sensors give
    notes: tuple[str, ...]

    def bounded(self, values: Mapping[str, Array | float], count: int) -> dict[str, Array]:
        """These parameters' values in each of `count` worlds, within their bounds."""
        given = {}
        for name, value in values.items():
            if name not in self.parameters:
                select(name, self.parameters)
                raise InputError(f'"{name}" is a pattern. Worlds take one value for each name.')
            if not np.isfinite(value).all():
                raise InputError(f"{name} has a value that is not a finite number.")
            parameter = self.parameters[name]
            within = np.minimum(np.maximum(value, parameter.low), parameter.high)
            given[name] = within if within.shape == (count,) else np.broadcast_to(within, count)
        return given

    def complete(self, values: Mapping[str, Array | float], count: int) -> dict[str, Array]:
        """Every parameter's value in each of `count` worlds, within its bounds."""
        given = self.bounded(values, count)
        if runs := runs_of(given):
            firsts = {name: value[runs.firsts] for name, value in given.items()}
            few = self.complete(firsts, len(runs.firsts))
            return {name: value.repeat(runs.lengths) for name, value in few.items()}
        nominal = {name: np.full(count, p.nominal) for name, p in self.parameters.items()}
        full = carried(self.parameters, nominal, given)
        # The robot's own effects may set an inertia, so the bodies have the last word.
        for effect in sorted(self.effects, key=lambda effect: isinstance(effect, Body)):
            if not isinstance(effect, Body) or self.changes(effect, full):
                full |= effect.adjust(full)
        return full

    def changes(self, effect: Effect, values: Named) -> bool:
        """Whether any of an effect's parameters is off its nominal value."""
        names = self.owned[self.effects.index(effect)]
        return any((values[name] != self.parameters[name].nominal).any() for name in names)

    @property
    def parts(self) -> Parts:
        return Parts(self.robot, self.model, self.actuators)

    def resting(self, state: Mapping[str, Array | float]) -> dict[str, Array | float]:
        """Each position loop's command that holds its joint where `state`, or the model, has it."""
        found = {}
        for command, name in self.actuators.items():
            actuator = self.model.actuator(name)
            on_joint = actuator.trntype[0] == mujoco.mjtTrn.mjTRN_JOINT and actuator.gainprm[0]
            direct = actuator.dyntype[0] != mujoco.mjtDyn.mjDYN_INTEGRATOR
            if on_joint and direct and actuator.biastype[0] and actuator.biasprm[1]:
                joint = self.model.joint(actuator.trnid[0])
                place = state.get(f"joint.{joint.name}.position", joint.qpos0[0])
                found[command] = (
                    -actuator.biasprm[1] / actuator.gainprm[0] * actuator.gear[0] * place
                )
        return found

    def command_limits(self, command: str) -> tuple[float, float]:
        """The range of a command that the model allows; infinite where it sets none."""
        actuator = self.model.actuator(self.actuators[command])
        slot = self.model.actuator_ctrladr[actuator.id]
        ranges = [(-np.inf, np.inf)]
        if self.model.actuator_ctrllimited[slot]:
            ranges.append(self.model.actuator_ctrlrange[slot])
        if command.startswith("joint."):
            joint = actuator.trnid[0]
            if command.endswith(".target") and self.model.jnt_limited[joint]:
                ranges.append(self.model.jnt_range[joint])
            if command.endswith(".target_velocity") and (
                most := speed_limit(self.model, self.model.joint(joint).name)
            ):
                ranges.append((-most, most))
            if command.endswith((".torque", ".force")):
                if self.model.jnt_actfrclimited[joint]:
                    ranges.append(self.model.jnt_actfrcrange[joint])
                if self.model.actuator_forcelimited[actuator.id]:
                    ranges.append(self.model.actuator_forcerange[actuator.id])
        low, high = float(max(r[0] for r in ranges)), float(min(r[1] for r in ranges))
        return (low if low > -UNLIMITED else -np.inf), (high if high < UNLIMITED else np.inf)


@functools.lru_cache(maxsize=64)
def assemble(robot: Robot, reads: tuple[str, ...] = ()) -> Assembly:
    """Compile a robot. `reads` names true signals that are wanted beside its measurements."""
    spec, effects, actuators, notes = draft(robot)
    visible = compiled(spec, robot) if robot.effects else robot.model.compiled
    state = state_addresses(visible)
    bound = tuple(effect.bound(visible).beside(robot.effects) for effect in effects)
    wanted = (*robot.measurements, *reads, *(name for e in bound for name in e.reads))
    known = {*state, *(name for effect in effects for name in effect.gives)}
    parts = dict.fromkeys(part for name in wanted for part in components(name))
    sensed = [name for name in parts if name not in known]
    add_sensors(spec, robot.model, sensed)
    if spec.compiler.inertiafromgeom != mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE:
        spec.discard_visual()
    model = compiled(spec, robot)
    # Work that cannot change the result, and is a good part of a small robot's step.
    if not (model.geom_contype.any() or model.npair or model.nflex):
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
    if model.ntree == 1:
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_ISLAND)
    parameters: dict[str, Parameter] = {}
    owned = []
    for effect in effects:
        given = effect.parameters(model)
        own = list(given) if isinstance(given, Iterable) else [given]
        if not all(isinstance(parameter, Parameter) for parameter in own):
            raise InputError(f"{type(effect).__name__}.parameters must return a list of Parameter.")
        for parameter in own:
            if parameters.setdefault(parameter.name, parameter) is not parameter:
                raise InputError(f'two effects have a parameter "{parameter.name}".')
        owned.append(tuple(parameter.name for parameter in own))
    return Assembly(
        robot,
        model,
        effects,
        bound,
        parameters,
        tuple(owned),
        actuators,
        state_addresses(model),
        sensor_addresses(model, sensed),
        (*robot.model.notes, *notes),
    )


def draft(robot: Robot) -> tuple[mujoco.MjSpec, tuple[Effect, ...], dict[str, str], list[str]]:
    """The spec with every effect's edit; the effects; each command's actuator; and notes."""
    spec = robot.model.spec()
    actuators, notes = add_drives(spec, robot.commands)
    plain = compiled(spec, robot)
    delays = {}
    for command, name in actuators.items():
        actuator = spec.actuator(name)
        if plain.actuator_ctrlnum[plain.actuator(name).id] != 1:
            raise InputError(f'[commands] "{command}": "{name}" takes several inputs, not one.')
        delays[f"actuator.{name}"] = float(actuator.delay)
        actuator.delay, actuator.nsample = 0, 0
    moving = [plain.body(i) for i in range(1, plain.nbody) if plain.body_weldid[i]]
    scalable = (mujoco.mjtGain.mjGAIN_FIXED, mujoco.mjtGain.mjGAIN_AFFINE)
    latencies = {e.stem: e.latency for e in robot.effects if isinstance(e, Gps)}
    effects = (
        *(Body(body.name) for body in moving if body.mass[0] > 0),
        *(Joint(n, max(float(plain.joint(n).stiffness[0]), 0)) for n in robot.model.names("joint")),
        *tendons_of(plain, actuators.values()),
        *(Gain(name) for name in actuators.values() if spec.actuator(name).gaintype in scalable),
        CommandDelay({f"{owner}.ctrl": owner for owner in delays}, delays),
        *(effect for effect in robot.effects if not effect.last),
        SensorDelay({name: sensor_of(name) for name in robot.measurements}, latencies),
        SensorNoise({name: robot.unit(name) for name in robot.measurements}),
        *(effect for effect in robot.effects if effect.last),
    )
    for effect in effects:
        with at(f"the effect {type(effect).__name__}"):
            if isinstance(effect, OnPart):
                effect.check(Parts(robot, plain, actuators))
            effect.edit(spec)
    return spec, effects, actuators, notes


def compiled(spec: mujoco.MjSpec, robot: Robot) -> mujoco.MjModel:
    try:
        return spec.compile()
    except ValueError as error:
        raise InputError(f"{robot.model.name}, with its drives and effects: {error}") from None
