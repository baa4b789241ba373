"""Brief things in a log: a push from outside, and a sensor that froze."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import listed
from realgap.logs import Log, Series
from realgap.monitoring.causes import Cause
from realgap.monitoring.dials import cost_of
from realgap.monitoring.lens import Lens
from realgap.parameters import Parameter, Randomness
from realgap.parameters.names import whole
from realgap.robot.effect import TIME, TIMESTEP, Effect
from realgap.robot.model import free_bodies
from realgap.tasks import Event

_ODDS = 5.0  # nats against a push, which has a time, a length and a size to choose
_LENGTHS = (0.04, 0.1, 0.25)  # s
_TIMES = 14
_FROZEN = (4, 0.04)  # the least repeats of a value, and the least seconds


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
        share = (np.minimum(since + step, parameters["push.lasts"]) - np.maximum(since, 0)).clip(
            0
        ) / step
        return state, {name: share * parameters[f"push.{name}"] for name in self.loads}


def pushes(lens: Lens, began: float, onset: int) -> Iterator[Cause]:
    """The push on each joint and free body that best accounts for the windows around `onset`."""
    robot, windows, model = lens.twin.robot, lens.windows, lens.twin.robot.model.compiled
    parts = {
        f"joint.{j}": {f"joint.{j}.load": model.dof_M0[model.joint(j).dofadr[0]]}
        for j in robot.model.names("joint")
    }
    for body in free_bodies(model):
        parts[f"body.{body}"] = {
            f"body.{body}.force[{axis}]": model.body(body).subtreemass[0] for axis in "xyz"
        }
    loads = tuple(name for own in parts.values() for name in own)
    pushed = replace(robot, effects=(*robot.effects, _Push(loads)))
    base, first = lens.misfit(lens.base), windows.since[TIME][onset]
    rows = np.flatnonzero(np.abs(windows.starts - windows.starts[onset]) < 3 * windows.seconds)
    near = Lens(lens.twin, windows.only(rows), like=lens)
    times = first + windows.seconds * np.linspace(-0.5, 1.25, _TIMES)
    calm = {f"push.{name}": 0.0 for name in loads}
    spans = [
        calm | {"push.time": time, "push.lasts": lasts} for time in times for lasts in _LENGTHS
    ]
    for part, own in parts.items():
        # Each probe gives the part an acceleration of 10 rad/s² or m/s²; the response is linear.
        sizes, probes = np.zeros((len(spans), len(own))), 10 * np.array(list(own.values()))
        errors = np.repeat(near.base[None], len(spans), axis=0)

        def values(sizes: Array, own: Iterable[str] = own) -> list[dict[str, float]]:
            return [
                span | {f"push.{n}": s for n, s in zip(own, row, strict=True)}
                for span, row in zip(spans, sizes, strict=True)
            ]

        for _ in range(2):
            moved = np.stack(
                [near.errors(values(sizes + step), pushed) for step in np.diag(probes)], axis=-1
            )
            slopes = (moved - errors[..., None]).reshape(len(spans), -1, len(own))
            gram = slopes.transpose(0, 2, 1) @ slopes + 1e-2 * np.eye(len(own))
            sizes -= (
                probes
                * np.linalg.solve(
                    gram, slopes.transpose(0, 2, 1) @ errors.reshape(len(spans), -1, 1)
                )[..., 0]
            )
            errors = near.errors(values(sizes), pushed)
        misfits = np.tile(base, (len(spans), 1))
        misfits[:, rows] = near.misfit(errors)
        best = int(cost_of(misfits).argmin())
        time = max(float(spans[best]["push.time"] + windows.stretches[onset].start - began), 0.0)
        lasts, size, way = spans[best]["push.lasts"], float(sizes[best, 0]), None
        if len(own) > 1 and sizes[best].any():
            size, way = float(np.linalg.norm(sizes[best])), tuple(sizes[best].tolist())
        turns = part.startswith("joint.") and not robot.model.slides(part.removeprefix("joint."))
        force = f"{size:.3g} {'N·m' if turns else 'N'}"
        message = f"Something pushes {part} at {time:.3g} s, with about {force} for {lasts:g} s."
        event = Event("push", part, size, time, lasts, direction=way)
        yield Cause(
            "push",
            part,
            message,
            "surroundings",
            events=(event,),
            cost=float(cost_of(misfits[best])),
            odds=_ODDS,
        )


def freezes(lens: Lens, log: Log, began: float) -> Iterator[Cause]:
    """A signal that repeats itself exactly, which otherwise it hardly does."""
    spans: dict[tuple[float, float], list[str]] = {}
    for stretch in log.stretches:
        for name in lens.windows.signals:
            if span := _frozen(stretch.measurements[name]):
                spans.setdefault(span, []).append(whole(name))
    base, windows = lens.misfit(lens.base), lens.windows
    for (first, last), names in spans.items():
        touched = (windows.starts < last + windows.seconds / 4) & (
            windows.starts + windows.seconds * 1.25 > first
        )
        usual = np.median(base[~touched]) if not touched.all() else 0.1
        cost = float(cost_of(np.where(touched, np.minimum(base, usual), base)))
        names = list(dict.fromkeys(names))
        message = f"{listed(names)} is frozen from {first - began:.3g} s, for {last - first:.3g} s."
        events = tuple(
            Event("frozen_sensor", n, time=first - began, lasts=last - first) for n in names
        )
        yield Cause("stale", listed(names), message, "robot", events=events, cost=cost, odds=1)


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
    return float(series.time[first + 1]), float(series.time[last] + series.period)
