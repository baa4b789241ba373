"""Scripted controllers: a search by touch, and a routine that exercises the cell for its logs."""

from typing import Any

import numpy as np

import realgap as rg

from .insertion import FORCE, MM, TIP, Signals

LOOP = 2500.0  # N·s/m, the drives' gain: a command of 1 mm/s that cannot move pushes with 2.5 N
PRESS = 11.0  # N, on the socket's face
PACE = 11 * MM  # per second, along the spiral
TURNING = 4.5  # rad/s at most, which is what 20 commands a second can follow
PITCH = 1.5 * MM
LANDING = np.array([[0.9 * MM], [0.0]])  # off the spiral's centre, where a pupil would stall
BREAKAWAY = 3.0  # N more, for an axis that stands still
LEAD = 0.045  # s that a command is stale on average; steering by the present widens the spiral
YIELD = 12 * MM  # per second, where the whole force is sideways
LEVEL = np.array([[1], [1], [0]])  # the axes that break away
PLUNGE = 26 * MM  # per second


def search(measured: Signals) -> dict[str, Any]:
    """The search, from the cell's sensors and a guess at its friction."""
    return _search(measured, _vector(measured, "joint.{}.position"), 10.0, 0.15, 0.0)


class Teacher:
    """The same search, for simulated worlds alone: it is told each one's friction and how far its
    encoders are off. It is not told where the hole is. A pupil learns what its worlds share."""

    privileged = True

    def __call__(self, known: Signals) -> dict[str, Any]:
        worn = _vector(known, "joint.{}.wear") * _vector(known, "joint.{}.wear_friction")
        friction = _vector(known, "joint.{}.friction") * (1 + worn)
        tip, slip = _vector(known, TIP + "[{}]"), known["body.peg.contact_friction"]
        weak = _vector(known, "joint.{}.wear") * _vector(known, "joint.{}.wear_strength")
        gains = _vector(known, "actuator.{}.gain") * (1 - weak)
        sunk = _ramp(-tip[2], 0.08 * MM, 0.25 * MM)
        return _search(known, tip, friction / gains, slip, sunk)


def _search(signals: Signals, tip: Any, friction: Any, slip: Any, sunk: Any) -> dict[str, Any]:
    """Press on the face and spiral outwards, give way to the rim once it is felt, and plunge.

    It keeps no state, so that a policy without a memory can copy it. `tip` is (3, world),
    `friction` is that of the axes in N, and `slip` is the peg's coefficient of friction.
    `sunk` is 1 where the tip is known to have dipped into the hole's mouth.
    """
    xp = rg.namespace(tip)
    felt = -_vector(signals, FORCE + "[{}]")  # on the peg, from the socket
    speed, height = _vector(signals, "joint.{}.velocity", "xy"), tip[2]
    place = tip[:2] - _vector(signals, "goal.hole[{}]", "xy") + LEAD * speed
    above, touching = _ramp(height, 0.1 * MM, 0.5 * MM), _ramp(felt[2], 1.0, 5.0)
    inside, bottom = _ramp(-height, 1.5 * MM, 3.5 * MM), _ramp(-height, 18.5 * MM, 20.5 * MM)
    ahead = _spiral(place)
    # As much of the force against the motion as friction can explain is no sign of the rim.
    drag = ahead * xp.minimum(-(felt[:2] * ahead).sum(axis=0), slip * felt[2]).clip(0)
    slope = (felt[:2] + drag * (1 - sunk)) / xp.hypot(xp.linalg.norm(felt, axis=0), 8.0)
    on_face = touching * (1 - _ramp(xp.hypot(*slope), 0.15, 0.4)) * (1 - inside) * (1 - sunk)
    along = on_face * ahead
    pace = xp.minimum(PACE, TURNING * (xp.hypot(*place) + 0.7 * MM))
    astray = (LANDING - place) * above * (1 - touching)
    across = pace * along + YIELD * slope + 6 * astray
    down = PRESS / LOOP + (PLUNGE - PRESS / LOOP) * inside * (1 - bottom)
    down = down * (1 - 0.8 * _ramp(xp.hypot(*astray), 0.3 * MM, 1.0 * MM))
    stuck = 1 - _ramp(abs(_vector(signals, "joint.{}.velocity")), 0.3 * MM, 2 * MM)
    friction = friction + BREAKAWAY * stuck * LEVEL
    wanted = xp.stack([*(across + slip * felt[2] * along / LOOP), -down])
    return _commands(*(wanted + friction / LOOP * xp.tanh(wanted / (2 * MM))))


class Probe:
    """Search and insert, press on the bottom, lean on the wall all round, then move freely."""

    rate = 20.0  # Hz

    def __call__(self, measured: Signals, step: int | None) -> tuple[dict[str, Any], int]:
        step = step or 0
        return self._at(step / self.rate, measured), step + 1

    def _at(self, time: float, measured: Signals) -> dict[str, Any]:
        if time < 3.2:
            return search(measured)
        if time < 4:
            return _commands(0.0, 0.0, -(17 + 20 * (time - 3.2)) / LOOP)
        if time < 6:  # two turns, pushing ever harder, while the peg creeps up along the wall
            turn, push = 2 * np.pi * (time - 4), (16 + 7 * (time - 4)) / LOOP
            return _commands(push * np.cos(turn), push * np.sin(turn), 9 * MM)
        height = measured["joint.z.position"]
        lift = np.clip(6 * (6 * MM - height), -30 * MM, 30 * MM) + 4 * MM * np.sin(13 * time)
        sweep = 26 * MM * (height > 2 * MM)
        return _commands(sweep * np.sin(7 * time), sweep * np.sin(9 * time), lift)


def _spiral(place: Any) -> Any:
    """The direction, (2, world), that gains PITCH of radius in a turn."""
    xp = rg.namespace(place)
    x, y = place
    radius, gain = xp.hypot(x, y) + 1e-9, PITCH / (2 * np.pi)
    outwards = xp.stack([x, y]) / radius
    return (xp.stack([-y, x]) + gain * outwards) / xp.hypot(radius, gain)


def _vector(signals: Signals, pattern: str, axes: str = "xyz") -> Any:
    parts = [signals[pattern.format(axis)] for axis in axes]
    return rg.namespace(*parts).stack(parts)


def _ramp(value: Any, low: float, high: float) -> Any:
    return ((value - low) / (high - low)).clip(0, 1)


def _commands(*speeds: Any) -> dict[str, Any]:
    return {f"joint.{a}.target_velocity": v for a, v in zip("xyz", speeds, strict=True)}
