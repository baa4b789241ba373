"""Where the scanner really sits: the turn and shift that lay its returns on the site."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.parameters.distributions import robust_deviation
from realgap.sensors.beams import rays
from realgap.sensors.fitting.recording import Recording
from realgap.sensors.fitting.regression import SAMPLES, Linear
from realgap.sensors.ranging import FLATTEST
from realgap.sites.clouds import sampled
from realgap.sites.rays import Caster

PRIORS = {
    **{f"turn[{axis}]": 0.05 for axis in "xyz"},
    **{f"shift[{axis}]": 0.1 for axis in "xyz"},
    "offset": 0.05,
    "skew": 0.1,
    "lag": 0.1,  # s by which a sweep ends before the time of its pose
}
"""Deviations. The lag is no fault of the effect's, but would be taken for a shift or a turn."""

_DEVIATIONS = np.array(list(PRIORS.values()))
_SKEW = list(PRIORS).index("skew")
_ROUNDS = 40
_WIDTH = 2.5  # deviations at which a return's weight has fallen to 0.6
_ASTRAY = 0.5  # m
_LEVEL = 0.05  # rad


class Expected(NamedTuple):
    """What the site says of each beam, (sweep, beam)."""

    ranges: Array  # infinite for a miss
    normals: Array  # (..., 3), facing away from the scanner
    cosines: Array
    origins: Array  # (..., 3)
    aims: Array
    faces: Array


class Mounting(NamedTuple):
    values: Array  # in the order of PRIORS
    linear: Linear
    pieces: Array  # of the site, that each of its beams met

    @property
    def blind(self) -> Array:
        """Which of them change no range."""
        return np.diag(self.linear.information) * _DEVIATIONS**2 < 1

    def samples(self, generator: np.random.Generator) -> Array:
        """(sample, quantity). What the scans tell only in sum keeps its prior apart."""
        anchors = generator.normal(size=(SAMPLES, len(PRIORS))) / _DEVIATIONS
        # A wall that is out of place misleads every sweep alike, so pieces are drawn again too.
        pulls = self.linear.resampled(generator) + self.linear.resampled(generator, self.pieces)
        moves = _solved(self.linear, pulls + anchors)
        return self.values + np.where(self.blind, 0, moves)


def expected(recording: Recording, caster: Caster, values: Array) -> Expected:
    named = dict(zip(PRIORS, values, strict=True))
    faults = {name: np.full(len(recording.ranges), value) for name, value in named.items()}
    origins, aims = rays(recording.beams, recording.motion.earlier(named["lag"]), faults)
    distances, faces = caster.cast(origins, aims)
    normals = caster.normals.take(faces, axis=0)
    facing = np.einsum("...i,...i", normals, aims)
    cosines = np.abs(facing).clip(FLATTEST, 1)
    ranges = np.where(recording.fired, distances.astype(float), np.inf) + named["offset"]
    return Expected(ranges, normals * np.sign(facing)[..., None], cosines, origins, aims, faces)


def fit_mounting(recording: Recording, caster: Caster, start: Array | None = None) -> Mounting:
    """Gauss-Newton steps on the distance from each return to the surface that its beam meets."""
    values = np.eye(len(PRIORS))[2] * _heading(recording, caster) if start is None else start
    centre = np.eye(len(PRIORS))[2] * values[2]
    for _ in range(_ROUNDS):
        linear, pieces = _linear(recording, caster, values)
        step = _solved(linear, linear.pull - (values - centre) / _DEVIATIONS**2)
        values = values + step
        if step @ linear.information @ step < 0.5:
            break
    if (apart := np.median(np.abs(linear.errors))) > _ASTRAY:
        raise InputError(
            f"the scans do not lie in the site: half of their returns are {apart:.2g} m or more "
            "from its surfaces. Their poses must be in the site's frame."
        )
    found = Mounting(values, linear, pieces)
    return found._replace(values=np.where(found.blind, 0, values))


def _heading(recording: Recording, caster: Caster) -> float:
    """The yaw to start from. Scanners are often mounted sideways or backwards."""
    some = recording.rows(sampled(len(recording.ranges), 8))
    yaws, misses = np.radians(np.arange(0, 360, 10) + 180) % (2 * math.pi) - math.pi, []
    for yaw in yaws:
        gaps = np.abs(expected(some, caster, np.eye(len(PRIORS))[2] * yaw).ranges - some.ranges)
        misses.append(np.minimum(gaps[np.isfinite(some.ranges)], 1).mean())
    return float(yaws[np.argmin(misses)]) if min(misses) < 0.8 * misses[0] else 0.0


def _linear(recording: Recording, caster: Caster, values: Array) -> tuple[Linear, Array]:
    site, motion = expected(recording, caster, values), recording.motion
    used = np.isfinite(recording.ranges - site.ranges)
    if used.sum() < max(50, 0.2 * np.isfinite(recording.ranges).sum()):
        raise InputError(
            f"the scans do not lie in the site: only {used.sum()} of their returns point at any of "
            "its surfaces. Their poses must be in the site's frame."
        )
    sweeps, cosines, ranges = np.nonzero(used)[0], site.cosines[used], site.ranges[used]
    errors = (recording.ranges[used] - ranges) * cosines
    normals = (site.normals @ motion.turns)[used]  # in the mount's frame, as the rest is
    levers = np.cross((site.aims @ motion.turns)[used] * ranges[:, None], normals)
    turn = Rotation.from_rotvec(values[:3])
    axes = (Rotation.from_rotvec(values[:3] + 1e-6 * np.eye(3)) * turn.inv()).as_rotvec() / 1e-6
    closing = (motion.velocities[sweeps] * normals + motion.spins[sweeps] * levers).sum(axis=1)
    timing = (recording.beams.ages[used] - (values[_SKEW] < 0)) * closing, closing
    design = np.column_stack([-levers @ axes.T, -normals, cosines, *timing])
    if np.quantile(np.abs(site.aims[used][:, 2]), 0.9) < _LEVEL:  # Walls show no tilt or height.
        design[:, [0, 1, 5]] = 0
    scale = max(robust_deviation(errors), 1e-4)
    squares = (errors / (_WIDTH * scale)) ** 2
    weights = np.exp(-squares / 2)
    slack = weights.sum() / (weights * (1 - squares)).sum()
    faces, parts = site.faces[used], caster.mesh.parts
    linear = Linear(design, errors, weights / scale**2, sweeps, slack)
    return linear, faces if parts is None else parts[faces]


def _solved(linear: Linear, pulls: Array) -> Array:
    return np.linalg.solve(linear.information + np.diag(_DEVIATIONS**-2), pulls.T).T
