"""Brief things in a log: a push from outside, and a sensor that froze."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import listed
from realgap.logs import Log, Series
from realgap.logs.log import samples
from realgap.monitoring.causes import Cause
from realgap.monitoring.dials import cost_of
from realgap.monitoring.lens import Lens
from realgap.parameters import Parameter, Randomness
from realgap.parameters.names import whole
from realgap.robot import Robot
from realgap.robot.effect import TIME, TIMESTEP, Effect
from realgap.robot.model import carriers, free_bodies
from realgap.tasks import Event

_ODDS = 5.0  # nats against a push, which has a time, a length and a size to choose
_AIMED = 2.0  # more against one on a link, whose direction can mimic any two joints' loads
_LENGTHS = (0.04, 0.1, 0.25)  # s
_TIMES = 14
_FROZEN = (4, 0.04)  # the least repeats of a value, and the least seconds
_Parts = dict[str, dict[str, float]]  # the loads on each part, and the inertia that each meets


@dataclass(frozen=True)
class _Push(Effect):
    stage: ClassVar = "physics"
    loads: tuple[str, ...]

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        return [Parameter(f"push.{name}", 0.0) for name in ("time", "lasts", *self.loads)]

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        since, step = signals[TIME] - parameters["push.time"], parameters[TIMESTEP]
        share = ((since + step).clip(max=parameters["push.lasts"]) - since.clip(0)).clip(0) / step
        return state, {name: share * parameters[f"push.{name}"] for name in self.loads}


def pushes(lens: Lens, began: float, onset: int) -> Iterator[Cause]:
    """The push on each joint and free body that best accounts for the windows around `onset`."""
    model = lens.twin.robot.model.compiled
    joints = {
        f"joint.{j}": {f"joint.{j}.load": model.dof_M0[model.joint(j).dofadr[0]]}
        for j in lens.twin.robot.model.names("joint")
    }
    return _best(lens, began, onset, joints | _forces(model, free_bodies(model)), _ODDS)


def link_pushes(lens: Lens, began: float, onset: int) -> Iterator[Cause]:
    """The same for each link that would pass a push on to several joints."""
    model = lens.twin.robot.model.compiled
    links = [
        model.body(body).name
        for body in np.flatnonzero(model.body_jntnum).tolist()
        if model.body_jntnum[carriers(model, body)].sum() > 1 and model.body_mass[body]
    ]
    return _best(lens, began, onset, _forces(model, links), _ODDS + _AIMED)


def _forces(model: mujoco.MjModel, bodies: Iterable[str]) -> _Parts:
    return {
        f"body.{body}": {f"body.{body}.force[{a}]": model.body(body).subtreemass[0] for a in "xyz"}
        for body in bodies
    }


def _best(lens: Lens, began: float, onset: int, parts: _Parts, odds: float) -> Iterator[Cause]:
    robot, windows = lens.twin.robot, lens.windows
    loads = tuple(name for own in parts.values() for name in own)
    pushed = replace(robot, effects=(*robot.effects, _Push(loads)))
    base, first = lens.misfit(lens.base), windows.since[TIME][onset]
    rows = np.flatnonzero(np.abs(windows.starts - windows.starts[onset]) < 3 * windows.seconds)
    near = Lens(lens.twin, windows.only(rows), like=lens)
    for part, own in parts.items():
        # Each probe gives the part an acceleration of 10 rad/s² or m/s².
        probes = {f"push.{name}": 10 * float(inertia) for name, inertia in own.items()}
        calm, step = {f"push.{name}": 0.0 for name in loads}, 1.75 * windows.seconds / (_TIMES - 1)
        times, lengths = first - windows.seconds / 2 + step * np.arange(_TIMES), np.array(_LENGTHS)
        for factor in (1.5, 1.15, 1.0):  # each grid is finer than the last
            spans = [calm | {"push.time": t, "push.lasts": k} for t in times for k in lengths]
            sizes, errors = _sized(near, pushed, spans, probes)
            misfits = np.tile(base, (len(spans), 1))
            misfits[:, rows] = near.misfit(errors)
            best, step = int(cost_of(misfits).argmin()), step / 2
            times = spans[best]["push.time"] + step * np.arange(-1, 2)
            lengths = spans[best]["push.lasts"] * factor ** np.arange(-1, 2)
        time = max(float(spans[best]["push.time"] + windows.stretches[onset].start - began), 0.0)
        lasts, size, way = float(spans[best]["push.lasts"]), float(sizes[best, 0]), None
        if len(own) > 1 and sizes[best].any():
            size, way = float(np.linalg.norm(sizes[best])), tuple(sizes[best].tolist())
        turns = part.startswith("joint.") and not robot.model.slides(part.removeprefix("joint."))
        force = f"{size:.3g} {'N·m' if turns else 'N'}"
        message = f"Something pushes {part} at {time:.3g} s, with about {force} for {lasts:.2g} s."
        # The rest of a long log must not dilute what a few windows show.
        gain = cost_of(base[rows]) - cost_of(misfits[best, rows])
        event = Event("push", part, size=size, time=time, lasts=lasts, direction=way)
        yield Cause(
            "push",
            part,
            message,
            "surroundings",
            events=(event,),
            cost=float(cost_of(base) - gain),
            odds=odds,
        )


def _sized(
    lens: Lens, robot: Robot, spans: list[dict[str, float]], probes: dict[str, float]
) -> tuple[Array, Array]:
    """The best loads for each span, (span, load), and their errors. Both are nearly linear."""
    sizes, steps = np.zeros((len(spans), len(probes))), np.array(list(probes.values()))
    errors = np.repeat(lens.base[None], len(spans), axis=0)

    def errors_at(sizes: Array) -> Array:
        rows = zip(spans, sizes, strict=True)
        return lens.errors(
            [span | dict(zip(probes, row, strict=True)) for span, row in rows], robot
        )

    for _ in range(2):
        moved = np.stack([errors_at(sizes + step) for step in np.diag(steps)], axis=1)
        slopes = (moved - errors[:, None]).reshape(len(spans), len(probes), -1)
        gram = slopes @ slopes.transpose(0, 2, 1) + 1e-2 * np.eye(len(probes))
        sizes -= steps * np.linalg.solve(gram, slopes @ errors.reshape(len(spans), -1, 1))[..., 0]
        errors = errors_at(sizes)
    return sizes, errors


def freezes(lens: Lens, log: Log, began: float) -> Iterator[Cause]:
    """A signal that repeats itself exactly, which otherwise it hardly does."""
    spans: dict[tuple[float, float], list[str]] = {}
    for stretch in log.stretches:
        for name in lens.windows.signals:
            if span := _frozen(stretch.measurements[name]):
                spans.setdefault(span, []).append(name)
    base, windows = lens.misfit(lens.base), lens.windows
    for (first, last), names in spans.items():
        touched = (windows.starts < last + windows.seconds / 4) & (
            windows.starts + windows.seconds * 1.25 > first
        )
        usual = np.median(base[~touched]) if not touched.all() else 0.1
        cost = float(cost_of(np.where(touched, np.minimum(base, usual), base)))
        parts = list(dict.fromkeys(map(whole, names)))
        # A signal that never else repeats itself has frozen, whether or not the physics shows it.
        repeats = max(_repeats(samples([log.without([(first, last)])], n)) for n in names)
        message = f"{listed(parts)} is frozen from {first - began:.3g} s, for {last - first:.3g} s."
        events = tuple(
            Event("frozen_sensor", n, time=first - began, lasts=last - first) for n in parts
        )
        yield Cause(
            "stale",
            listed(parts),
            message,
            "robot",
            events=events,
            cost=cost,
            odds=-10 if repeats < 0.01 else 1,
        )


def _repeats(values: Array) -> float:
    return float(np.mean(np.diff(values) == 0)) if len(values) > 20 else 1.0


def _frozen(series: Series) -> tuple[float, float] | None:
    repeats = np.diff(series.values) == 0
    edges = np.flatnonzero(np.diff(repeats, prepend=False, append=False)).reshape(-1, 2)
    if not len(edges):
        return None
    first, last = edges[np.diff(edges).argmax()]
    elsewhere, lasted = (
        np.delete(repeats, slice(first, last)),
        series.time[last] - series.time[first],
    )
    if (
        last - first < _FROZEN[0]
        or lasted < _FROZEN[1]
        or (len(elsewhere) and elsewhere.mean() > 0.3)
    ):
        return None
    steps = np.abs(np.diff(series.values))
    if last < len(steps) and steps[last] < 3 * np.median(steps[~repeats]):
        return None  # it goes on smoothly, as a joint does that friction held
    return float(series.time[first + 1]), float(series.time[last] + series.period)
