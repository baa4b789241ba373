"""Whether a body's position, orientation, velocity, gyro and accelerometer tell one story."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from realgap.arrays import Array
from realgap.identification.checks.filtered import Filtered
from realgap.identification.checks.finding import Finding, Remap, Severity
from realgap.identification.checks.frame_fixes import Fix, combined, fixes_of
from realgap.identification.scales import rms
from realgap.identification.starts import body_rates
from realgap.parameters.names import split
from realgap.robot.model import FREEING
from realgap.robot.signals import FRAME_MEASUREMENTS, components
from realgap.worlds.assembly import Assembly
from realgap.worlds.mechanics import body_poses

_CLEAR, _RIVAL = 6.0, 3.0  # nats
_WEIGHT = 12.0  # half the independent samples that one axis of one comparison counts as
_FELT = "the accelerometer, beside gravity and the motion,"
_STEADY, _ASKEW = 0.95, 15.0  # a correlation, and degrees
_GROSS = 0.25  # of gravity
_MOVED = {"position": 0.02, "orientation": 0.05, "velocity": 0.05, "velocimeter": 0.05, "gyro": 0.2}


@dataclass(frozen=True)
class _Story:
    cost: float
    misfits: Mapping[str, float] = field(default_factory=dict)  # by the comparison, in words


def check_frames(assembly: Assembly, logs: Filtered) -> Iterator[Finding]:
    measured = set(assembly.robot.measurements)
    for stem in dict.fromkeys(".".join(split(n)[:2]) for n in assembly.robot.measurements):
        if not stem.startswith("joint."):
            if bolted := list(_bolted(assembly, logs, stem))[:1]:
                yield from bolted
                continue
            whole = [q for q in FRAME_MEASUREMENTS if set(components(f"{stem}.{q}")) <= measured]
            yield from _Body(assembly, logs, stem, whole).findings()


def _bolted(assembly: Assembly, logs: Filtered, stem: str) -> Iterator[Finding]:
    """A body that moves in the logs, though the model fixes it to the world."""
    model, (kind, _, owner) = assembly.model, stem.partition(".")
    if kind not in ("body", "mount"):
        return
    body = model.body(owner if kind == "body" else model.site(owner).bodyid[0])
    if body.weldid[0] or model.body_mocapid[body.rootid[0]] >= 0:
        return
    for name in (name for name in assembly.robot.measurements if name.startswith(f"{stem}.")):
        low, high = np.percentile(logs.at(name, logs.rows(2000)), [1, 99])
        if high - low > _MOVED.get(split(name).quantity, np.inf):
            message = (
                f"{name} runs from {low:.3g} to {high:.3g}, but the model fixes {body.name} to the "
                f"world, as a URDF does its first link. {FREEING} Or leave it out of "
                "[measurements]."
            )
            yield Finding("frame", stem, "error", message)


class _Body:
    def __init__(
        self, assembly: Assembly, logs: Filtered, stem: str, quantities: list[str]
    ) -> None:
        self.stem, rows = stem, logs.rows(2000)
        self.values, self.rates, self.changes = (
            {q: np.stack([read(n, rows) for n in components(f"{stem}.{q}")], 1) for q in quantities}
            for read in (logs.at, logs.rate, logs.acceleration)
        )
        model, (kind, _, owner) = assembly.model, stem.partition(".")
        self.gravity = np.array(model.opt.gravity)
        body = model.body(owner).id if kind == "body" else model.site(owner).bodyid[0]
        self.resting = scipy.spatial.transform.Rotation.from_matrix(
            body_poses(model, model.qpos0[None])[1][0, body]
        )
        if kind == "mount":
            self.resting *= scipy.spatial.transform.Rotation.from_quat(
                model.site(owner).quat, scalar_first=True
            )

    def findings(self) -> Iterator[Finding]:
        if angle := self._heading():
            message = (
                f"{self.stem}.orientation and its position disagree by {angle:.0f}° in heading, as "
                "where one is an IMU's and the other is odometry's. Take both from one source."
            )
            yield Finding("frame", f"{self.stem}.orientation", "error", message)
            return
        accepted: list[tuple[Fix, list[Fix]]] = []
        fixes = [fix for quantity in self.values for fix in fixes_of(quantity)]
        for _ in range(6 if fixes else 0):
            done = [fix for fix, _ in accepted]
            now = self._tell(done)
            costs = np.array([self._cost(now, self._tell([*done, fix]), fix) for fix in fixes])
            if costs.min() >= now.cost:
                break
            best = fixes[costs.argmin()]
            close = [fixes[i] for i in np.argsort(costs)[1:4] if costs[i] < costs.min() + _RIVAL]
            rivals = [
                f
                for f in close
                if self._tell([*done, best, f]).cost + f.odds + best.odds > costs.min()
            ]
            accepted.append((best, rivals))
        final = self._tell([fix for fix, _ in accepted])
        for fix, rivals in accepted:
            others = [other for other, _ in accepted if other is not fix]
            before = self._tell(others)
            gained = before.cost - final.cost - fix.odds
            if gained < 0:
                continue
            better = [
                key for key, misfit in before.misfits.items() if misfit > final.misfits[key] + 0.01
            ]
            evidence = "; ".join(
                f"{key} is off by {100 * before.misfits[key]:.0f} % "
                f"({100 * final.misfits[key]:.0f} % once mended)"
                for key in better
            )
            # With no orientation, a sensor that reads gravity sideways may truly lie on its side.
            sure = (
                "orientation" in self.values
                or fix.kind == "unit"
                or fix.quantity != "accelerometer"
            )
            clear = gained > _CLEAR and any(final.misfits[key] < 0.6 for key in better)
            for case in (fix, *rivals):
                found = self._finding(
                    case,
                    [f for f in (fix, *rivals) if f is not case],
                    others,
                    evidence,
                    "error" if sure and clear else "warning",
                )
                yield replace(found, is_rival=case is not fix)

    def _heading(self) -> float:
        """The degrees by which a velocimeter, turned by the orientation, steadily misses the
        position's rate; or 0. Quarter turns are left to the swaps of axes."""
        if not {"position", "orientation", "velocimeter"} <= self.values.keys():
            return 0.0
        turn = scipy.spatial.transform.Rotation.from_quat(
            self.values["orientation"], scalar_first=True
        )
        own, moved = (
            v @ [1, 1j, 0] for v in (turn.apply(self.values["velocimeter"]), self.rates["position"])
        )
        shared, sizes = np.vdot(own, moved), np.linalg.norm(own) * np.linalg.norm(moved)
        angle = float(np.degrees(np.angle(shared)))
        steady = abs(shared) > _STEADY * sizes and rms(np.abs(moved)) > _MOVED["velocity"]
        return abs(angle) if steady and abs((angle + 45) % 90 - 45) > _ASKEW else 0.0

    def _cost(self, before: _Story, after: _Story, fix: Fix) -> float:
        """Where no log has the body's own acceleration, that may account for all but a gross
        misfit: what balances or flies feels gravity along its own axis, however it leans."""
        placed = {"position", "velocity"} & self.values.keys()
        unsure = fix.quantity == "accelerometer" and fix.kind != "unit" and not placed
        if unsure and before.misfits[_FELT] - after.misfits[_FELT] < _GROSS:
            return np.inf
        return after.cost + fix.odds

    def _finding(
        self, fix: Fix, rivals: list[Fix], others: list[Fix], evidence: str, severity: Severity
    ) -> Finding:
        name = f"{self.stem}.{fix.quantity}"
        message = f"{name} {fix.claim}. As it is read now, {evidence or 'its size is implausible'}."
        if rivals:
            claims = ". Or ".join(f"{self.stem}.{rival.quantity} {rival.claim}" for rival in rivals)
            message += f" The logs cannot tell this from another cause. {claims}."
        matrix, parts = combined([*others, fix], fix.quantity)[0], components(name)
        remaps = {
            part: Remap(parts[int(np.abs(row).argmax())], float(row.sum()))
            for part, row in zip(parts, matrix, strict=True)
        }
        if fix.frame == "free":
            return Finding(fix.kind, name, severity, f"{message} Map the raw reading instead.")
        return Finding(
            fix.kind, name, severity, message, (), remaps, {name: fix.frame} if fix.frame else {}
        )

    def _tell(self, fixes: list[Fix]) -> _Story:
        """How badly the signals agree when they are read with these fixes."""
        values, rates, changes, frames = {}, {}, {}, {}
        for quantity in self.values:
            matrix, frames[quantity] = combined(fixes, quantity)
            values[quantity], rates[quantity], changes[quantity] = (
                of[quantity] @ matrix.T for of in (self.values, self.rates, self.changes)
            )
        turned = "orientation" in values
        turn = (
            scipy.spatial.transform.Rotation.from_quat(values["orientation"], scalar_first=True)
            if turned
            else self.resting
        )
        for quantity, frame in frames.items():
            if turned and frame in ("world", "body"):
                values[quantity] = turn.apply(values[quantity], inverse=frame == "world")
        speed = rates.get("position")
        pairs = {}
        if speed is not None and "velocity" in values:
            pairs["the velocity, beside the position's rate,"] = (speed, values["velocity"])
        speed = values.get("velocity") if speed is None else speed
        if speed is not None and turned and "velocimeter" in values:
            pairs["the velocimeter, beside the motion,"] = (
                turn.apply(speed, inverse=True),
                values["velocimeter"],
            )
        if turned and "gyro" in values:
            names = components(f"{self.stem}.orientation")
            named = (dict(zip(names, of["orientation"].T, strict=True)) for of in (values, rates))
            pairs["the gyro, beside the orientation's rate,"] = (
                body_rates(f"{self.stem}.orientation", *named).T,
                values["gyro"],
            )
        if "accelerometer" in values:
            felt = values["accelerometer"]
            moved = changes.get(
                "position", rates.get("velocity") if not frames.get("velocity") else None
            )
            if frames["accelerometer"] == "free":
                felt = felt - turn.apply(self.gravity, inverse=True)
            expected = turn.apply(
                -self.gravity + (moved if turned and moved is not None else 0), inverse=True
            )
            if not turned:  # all that is left is the direction of gravity on the whole
                felt = np.median(felt, axis=0, keepdims=True)
            pairs[_FELT] = (
                np.broadcast_to(expected, felt.shape),
                felt,
            )
        cost, misfits = _implausible(values, rates), {}
        for key, (expected, found) in pairs.items():
            part, misfits[key] = _misfit(expected, found, by_axis=len(found) > 1)
            cost += part
        return _Story(cost, misfits)


def _misfit(expected: Array, found: Array, by_axis: bool) -> tuple[float, float]:
    """The cost and the relative size of the difference. A bump or a crash does not count."""

    def size(vectors: Array) -> Array:
        vectors = np.abs(vectors)
        return np.sqrt((np.minimum(vectors, np.percentile(vectors, 90, axis=0)) ** 2).mean(axis=0))

    apart, first, second = size(expected - found), size(expected), size(found)
    whole = np.sqrt(np.linalg.norm(first) * np.linalg.norm(second)) + 1e-12
    overall = float(np.linalg.norm(apart) / whole)
    cost = _WEIGHT * np.log(min(overall, 1) ** 2 + (0.1 if by_axis else 0.3) ** 2)
    if by_axis:
        each = np.minimum(apart / (np.sqrt(first * second) + 0.02 * whole), 1)
        cost += _WEIGHT * np.log(each**2 + 0.1**2).sum()
    # Sizes should agree even where directions do not, so that a unit can be mended first.
    cost += (
        3
        * max(
            abs(np.log((np.linalg.norm(first) + 1e-2) / (np.linalg.norm(second) + 1e-2))) - 0.7, 0
        )
        * (np.linalg.norm(first) > 0.1)
    )
    return float(cost), overall


def _implausible(values: Mapping[str, Array], rates: Mapping[str, Array]) -> float:
    speeds = [
        (values.get("gyro"), 30.0),
        (rates.get("position"), 100.0),
        (values.get("velocity"), 100.0),
    ]
    sizes = [
        np.percentile(np.linalg.norm(v, axis=1), 99) / most for v, most in speeds if v is not None
    ]
    return float(sum(8 + 10 * np.log(size) for size in sizes if size > 1))
