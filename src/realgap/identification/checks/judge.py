"""How implausible a reading of the logs is, in nats, on all the evidence about joints."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.identification.checks.filtered import Filtered
from realgap.identification.checks.reading import Axis, Reading
from realgap.identification.checks.torques import Torques
from realgap.identification.scales import rms
from realgap.worlds.assembly import Assembly

_AGREEING = 12.0  # half the independent samples that two signals of one motion count as
_FASTEST = {False: 60.0, True: 15.0}  # rad/s, and m/s for a slide
_WEAKEST = 0.25  # the share of its target that a sound loop may reach
_FOLLOWING = (0.0, 0.04, 0.1, 0.2, 0.5)  # s by which a joint may trail its target


@dataclass(frozen=True)
class Clue:
    """One piece of evidence about one joint."""

    joint: str
    topic: str
    cost: float
    misfit: float  # near 0 where all is well; 1 or more where nothing fits
    text: str


class Judge:
    def __init__(self, assembly: Assembly, axes: list[Axis], logs: Filtered, loops: bool) -> None:
        self.assembly, self.axes, self.logs = assembly, axes, logs
        self.torques = Torques(assembly, axes, logs, loops)
        self.rows = logs.rows(1500)
        self._known: dict[tuple, list[Clue]] = {}

    def cost(self, reading: Reading) -> float:
        direct = sum(clue.cost for axis in self.axes for clue in self._direct(axis, reading))
        return direct + self.torques.explain(reading).cost

    def clues(self, reading: Reading) -> list[Clue]:
        found = [clue for axis in self.axes for clue in self._direct(axis, reading)]
        for joint, left in self.torques.explain(reading).left.items():
            text = f"the model leaves {100 * left:.0f} % of {joint}'s torque unexplained"
            found.append(Clue(joint, "torque", 0.0, left, text))
        return found

    def pairs(self, axis: Axis, reading: Reading) -> Iterator[tuple[str, str, Array, Array]]:
        """The roles and values of each two signals that should be equal."""
        logs, rows, signals = self.logs, self.rows, axis.signals
        speed = None
        if "position" in signals:
            speed = ("position", reading.rate(logs, signals["position"], rows))
        if "velocity" in signals:
            measured = reading.value(logs, signals["velocity"], rows)
            if speed:
                yield "position", "velocity", speed[1], measured
            speed = speed or ("velocity", measured)
        place = None
        if "position" in signals:
            place = ("position", reading.value(logs, signals["position"], rows))
        for role, motion in (
            ("target", place),
            ("target_velocity", None if "target" in signals else speed),
        ):
            if role in signals and motion:
                enable = f"{signals[role]}.enable"
                on = (
                    logs.at(enable, rows) > 0.99
                    if enable in logs.signals
                    else np.ones(len(rows), bool)
                )
                sent = [
                    axis.ratios[role] * reading.value(logs, signals[role], rows[on], lag)
                    for lag in _FOLLOWING
                ]
                if on.sum() > 10:
                    likeness = [abs(_covariance(values, motion[1][on])) for values in sent]
                    yield motion[0], role, motion[1][on], sent[int(np.argmax(likeness))]

    def _direct(self, axis: Axis, reading: Reading) -> list[Clue]:
        names = axis.signals.values()
        key = (axis.joint, reading.pace, *((reading.remap(n), reading.lags.get(n)) for n in names))
        if key not in self._known:
            self._known[key] = [*self._agreements(axis, reading), *self._sizes(axis, reading)]
        return self._known[key]

    def _agreements(self, axis: Axis, reading: Reading) -> Iterator[Clue]:
        for first, second, a, b in self.pairs(axis, reading):
            is_loop = second != "velocity"
            size = np.sqrt(a.std() * b.std() if second == "target" else rms(a) * rms(b))
            # A weak or slow loop falls short of its target, and that is no mistake.
            short = np.clip(a @ b / (b @ b + 1e-300), _WEAKEST, 1) if is_loop else 1.0
            apart, slope = a - short * b, _covariance(a, b) / (b.var() + 1e-300)
            if second == "target" and axis.sag:  # a leg's load is in no log, and holds it off
                excess = max(abs(a.mean() - b.mean()) - axis.sag, 0)
                short = np.clip(slope, _WEAKEST, 1)
                apart = a - a.mean() - short * (b - b.mean()) + excess
            misfit = min(rms(apart) / (size * np.sqrt(short) + 1e-12), 1.0)
            relation = "follows" if is_loop else "changes as"
            alike = abs(slope) * b.std() > 0.7 * a.std() > 0
            text = f"{axis.signals[first]} is unrelated to {axis.signals[second]}"
            if alike:
                text = f"{axis.signals[first]} {relation} {slope:.3g} × {axis.signals[second]}"
                if second == "target" and abs(shift := a.mean() - slope * b.mean()) > 0.1 * a.std():
                    text += f" {'+' if shift > 0 else '−'} {abs(shift):.3g}"
            cost = _AGREEING * np.log(misfit**2 + (0.3 if is_loop else 0.15) ** 2)
            yield Clue(axis.joint, second, float(cost), misfit, text)

    def _sizes(self, axis: Axis, reading: Reading) -> Iterator[Clue]:
        logs, rows = self.logs, self.rows
        for role, name in axis.signals.items():
            values, remap = (
                reading.value(logs, name, rows) * axis.ratios.get(role, 1),
                reading.remap(name),
            )
            low, high = values.min(), values.max()
            if role in ("position", "target") and axis.limits:
                bottom, top = axis.limits
                beyond = max(bottom - low, high - top, 0) / (top - bottom)
                cost = (3 * (beyond > 0.02) + 12 * np.log1p(beyond / 3)) / (1 + (role == "target"))
                text = (
                    f"{name} runs from {low:.3g} to {high:.3g}, and its limits are {bottom:.3g} "
                    f"to {top:.3g}"
                )
                yield Clue(axis.joint, f"{role} range", cost, min(beyond, 1), text)
            if (
                role == "position"
                and remap.source in logs.whole
                and abs(remap.factor) == 1
                and high - low > 20
            ):
                yield Clue(axis.joint, "counts", 15.0, 1.0, f"{name} holds only whole numbers")
            if role in ("position", "velocity"):
                speeds = reading.rate(logs, name, rows) if role == "position" else values
                # A wheel or a rotor that turns one way may be as fast as it likes.
                fastest = min(speeds.max(), -speeds.min())
                if fastest > _FASTEST[axis.slides]:
                    fastest = (np.percentile(speeds, [1, 99]) * [-1, 1]).min()
                over = max(fastest / _FASTEST[axis.slides], 1)
                unit = "m/s" if axis.slides else "rad/s"
                text = f"{name} implies speeds of {np.abs(speeds).max():.3g} {unit}"
                yield Clue(
                    axis.joint,
                    f"{role} speed",
                    5 * (over > 1) + 10 * np.log(over),
                    float(over > 1),
                    text,
                )
            if role == "torque":
                bottom, top = self.assembly.command_limits(name)
                peak = np.abs(values / axis.ratios[role]).max()
                over = max(peak / max(top, -bottom, 1e-12), 1)
                text = f"{name} reaches {peak:.3g}, and the model's limit is {top:.3g}"
                yield Clue(axis.joint, "effort", 15 * np.log(over), min(over - 1, 1), text)


def _covariance(a: Array, b: Array) -> float:
    return float((a - a.sum() / len(a)) @ (b - b.sum() / len(b)) / (len(a) - 1))
