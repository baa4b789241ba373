"""The limits of an experiment: those given, else the model's, else what the logs covered."""

import math
from collections.abc import Mapping

from realgap.errors import InputError, at, listed
from realgap.identification.excitation.efforts import effort_limits, loops
from realgap.identification.excitation.experiment import Experiment, Limit
from realgap.parameters.names import select, split
from realgap.robot.model import speed_limit
from realgap.robot.signals import command_unit, measurement_unit
from realgap.worlds import Twin
from realgap.worlds.addresses import state_addresses
from realgap.worlds.assembly import assemble
from realgap.worlds.playing import rest

_STOP = 0.05  # of a joint's range, kept clear of each stop
_OPEN = (-math.inf, math.inf)


def choose_limits(twin: Twin, experiment: Experiment) -> dict[str, Limit]:
    """A limit for every command, and for each state and effort that has one."""
    robot, assembly = twin.robot, assemble(twin.robot)
    declared = state_addresses(robot.model.compiled)  # without the joints that effects add
    states = [name for name in declared if split(name).quantity != "orientation"]
    driven = [*robot.command_names, *loops(assembly)]
    given: dict[str, tuple[float, float]] = {}
    with at("[excite] limits"):
        for pattern, size in sorted(experiment.limits.items(), key=lambda e: "*" not in e[0]):
            span = (-size, size) if isinstance(size, int | float) else (size[0], size[1])
            given |= dict.fromkeys(select(pattern, [*driven, *states], "signal"), span)
    limits = {}
    for name in (*driven, *states):
        unit = (command_unit if name in driven else measurement_unit)(robot.model, name)
        low, high = _of_model(twin, name)
        own = given.get(name)
        if not own and split(name).quantity == "target":  # it should not aim past the joint's limit
            own = given.get(name.removesuffix("target") + "position")
        if own:
            binds = own[0] >= low or own[1] <= high
            limits[name] = Limit(
                max(own[0], low), min(own[1], high), unit, "given" if binds else "model"
            )
            if limits[name].low >= limits[name].high:
                raise InputError(
                    f'[excite] limits: "{name}" lies outside the model\'s {low:.3g} to {high:.3g}.'
                )
        elif math.isfinite(high - low):
            limits[name] = Limit(low, high, unit, "model")
        elif name in twin.coverage and twin.coverage[name][0] < twin.coverage[name][1]:
            limits[name] = Limit(*twin.coverage[name], unit, "logs")
    if lacking := [name for name in robot.command_names if name not in limits]:
        raise InputError(
            f"neither the model nor any log says how large {listed(lacking)} may be. Add it to "
            f'[excite], as in limits = {{ "{lacking[0]}" = 1.5 }}.'
        )
    return limits


def choose_start(
    twin: Twin, experiment: Experiment, limits: Mapping[str, Limit]
) -> tuple[dict[str, float], dict[str, float]]:
    """Every joint's position at the start, and the commands that hold it there."""
    model, wanted = twin.robot.model, dict[str, float]()
    pose = {
        f"joint.{joint}.position": float(model.compiled.joint(joint).qpos0[0])
        for joint in model.names("joint")
    }
    for name, value in (pose | rest(twin)[0]).items():
        if (limit := limits.get(name)) and not limit.low < value < limit.high:
            wanted[name] = (limit.low + limit.high) / 2
    with at("[excite] start"):
        for pattern, value in sorted(experiment.start.items(), key=lambda e: "*" not in e[0]):
            wanted |= dict.fromkeys(select(pattern, pose, "joint position"), float(value))
    moved, holding = rest(twin, wanted)
    return pose | moved, holding


def _of_model(twin: Twin, name: str) -> tuple[float, float]:
    assembly, (kind, joint, quantity, _) = assemble(twin.robot), split(name)
    if name in assembly.actuators:
        return assembly.command_limits(name)
    if name in loops(assembly):
        return effort_limits(assembly, name)
    if (kind, quantity) == ("joint", "position") and (stops := twin.robot.model.limits(joint)):
        clear = _STOP * (stops[1] - stops[0])
        return stops[0] + clear, stops[1] - clear
    if (kind, quantity) == ("joint", "velocity") and (most := speed_limit(assembly.model, joint)):
        return -most, most
    return _OPEN
