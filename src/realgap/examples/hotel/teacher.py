"""The local planner that every policy begins by imitating."""

from collections.abc import Iterator

import numpy as np

from . import sight
from .sight import HEADINGS, MAX_RANGE, Signals

BASE = "body.base"
TOP_SPEED, TURNING = 0.9, 2.0  # m/s; and rad/s for each radian off the chosen heading
_BODY = 0.2  # m
_FORESIGHT = 0.6  # s
_SHORT, _BRAKING = 0.14, 0.95  # m of free way at a standstill, and so much more at the top speed
_SHARP = 6.0  # 1/m: how strongly the best heading is preferred
_STEADY = 0.3  # m of gain that a radian of turning costs
_ROOMY = 0.45  # m of gain that a free metre along the heading is worth
_SQUEEZING = 0.4  # of the top speed, in a narrow place
_ARRIVED = 0.3  # m
_NEAREST = 18  # discs
_RIM = np.array([1, 1 + 1j, 0.5 + 1j, 1j, -0.5 + 1j, -1 + 1j])  # half of a box's outline


class Teacher:
    """It takes the heading that gains most towards the waypoint, as fast as the free way allows.

    It is told where people and things truly are, and who belongs together, so no robot could run
    it. It treats the space within a group as taken. A pupil learns that only if its worlds have
    groups in them.
    """

    privileged = True

    def __call__(self, known: Signals) -> Signals:
        ranges, angles = sight.pooled(*sight.scan(known))
        places, radii = _told(known)
        ahead = (radii == _BODY) & (abs(np.angle(places)) < sight.FRONT)
        gap = np.where(ahead, abs(places), MAX_RANGE).min(axis=1) - _BODY - sight.RADIUS
        places = np.hstack([ranges * np.exp(1j * angles), places])
        seen = sight.prospect(known, abs(places), np.angle(places), np.hstack([0 * ranges, radii]))
        worth = seen.gain + _ROOMY * seen.free - _STEADY * abs(HEADINGS)
        weights = np.exp(_SHARP * worth)
        heading, left = weights @ HEADINGS / weights.sum(axis=1), sight.bearing(known)[2]
        limits = (
            (seen.ahead - _SHORT) / _BRAKING,  # below 0, it backs away
            0.1 + gap,  # from the nearest person in front
            _SQUEEZING + 0.7 * seen.roomy,
            _SQUEEZING + 0.5 * seen.gain.max(axis=1),  # where the way is shut, it bides its time
            (1.15 - abs(heading)).clip(0, 1),
            1.5 * (left - _ARRIVED).clip(0),
        )
        speed = TOP_SPEED * np.min(limits, axis=0)
        turn = TURNING * heading * (left / _ARRIVED - 1).clip(0, 1)
        return {"actuator.drive.ctrl": speed, "actuator.turn.ctrl": turn}


def _told(known: Signals) -> tuple[np.ndarray, np.ndarray]:
    """The nearest discs that stand for people, groups and things, in the robot's frame."""
    here = _point(known, f"{BASE}.position")[:, None]
    yaw = 2 * np.arctan2(known[f"{BASE}.orientation[z]"], known[f"{BASE}.orientation[w]"])
    parts = [(here + np.inf, 0 * here.real), *_people(known), *_things(known)]
    places, radii = map(np.hstack, zip(*parts, strict=True))
    places = np.where(np.isfinite(places), places - here, MAX_RANGE)
    nearest = np.argsort(abs(places), axis=1)[:, :_NEAREST]
    places, radii = (np.take_along_axis(part, nearest, axis=1) for part in (places, radii))
    return places * np.exp(-1j * yaw)[:, None], radii


def _people(known: Signals) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Where each is, where they will soon be, and the middle of their group; infinite for none."""
    stems = [name.removesuffix(".id") for name in known if name.endswith(".id")]
    if not stems:
        return
    place, velocity = (
        np.stack([_point(known, f"{stem}.{q}") for stem in stems], 1)
        for q in ("position", "velocity")
    )
    number, group = (np.stack([known[f"{s}.{q}"] for s in stems], 1) for q in ("id", "group"))
    there, body = number > 0, np.full(place.shape, _BODY)
    yield np.where(there, place, np.inf), body
    yield np.where(there & (abs(velocity) > 0.3), place + _FORESIGHT * velocity, np.inf), body
    together = (group[:, :, None] == group[:, None]) & (group[:, None] >= 0)
    together &= abs(place[:, :, None] - place[:, None]) < 2.5
    middle = (together * place[:, None]).sum(axis=2) / together.sum(axis=2).clip(1)
    yield np.where(together.sum(axis=2) > 1, middle, np.inf), 1.5 * body


def _things(known: Signals) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Points on the outline of each box. One that is absent lies far below the floor."""
    for stem in (n.removesuffix(".size[x]") for n in known if n.endswith(".size[x]")):
        if stem.startswith("object."):
            half, rim = _point(known, f"{stem}.size")[:, None], np.r_[_RIM, -_RIM]
            rim = rim.real * half.real + 1j * rim.imag * half.imag
            rim = rim * np.exp(1j * known[f"{stem}.yaw"])[:, None]
            centre = np.where(
                known[f"{stem}.position[z]"] > -1, _point(known, f"{stem}.position"), np.inf
            )
            yield centre[:, None] + rim, np.zeros(rim.shape)


def _point(known: Signals, name: str) -> np.ndarray:
    return known[f"{name}[x]"] + 1j * known[f"{name}[y]"]
