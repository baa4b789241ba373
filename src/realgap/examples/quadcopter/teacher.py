"""The scripted controller that a policy first learns to copy."""

from typing import Any

import numpy as np

import realgap as rg

from . import airframe
from .airframe import ARM, BODY, FULL, GRAVITY, HUB, MIXER, MOTORS, RADIUS, UP, vector

_STIFF, _DAMP = np.array([[8, 8, 12], [4.2, 4.2, 6]])[:, :, None]  # 1/s² and 1/s, on position
_TURN, _SPIN = 6.5, np.array([[14], [14], [4]])  # 1/s, on attitude and on its rate
_IDLE = 0.4  # duty


class Teacher:
    """A cascade on the true state that inverts each world's own rotors, battery and air.

    No robot could run it. A policy that copies it must infer all that from what it measures and
    remembers, or have it built in because the worlds that it trained in agreed on it.
    """

    privileged = True

    def __call__(self, true: Any) -> dict[str, Any]:
        xp = rg.namespace(true["world.time"])
        place, speed, spin, centre = (
            vector(true, f"{BODY}.{name}") for name in ("position", "velocity", "gyro", "com")
        )
        turn, mass = airframe.rotation(true), true[f"{BODY}.mass"]
        lean = vector(true, f"{BODY}.thrust_tilt", "xy")
        pushed = _drag(true, turn, speed) / mass + GRAVITY * xp.stack([*lean, 0 * mass])
        off, slow = vector(true, "goal.position") - place, vector(true, "goal.velocity") - speed
        force = GRAVITY * UP + vector(true, "goal.acceleration") - airframe.in_world(turn, pushed)
        force = force + (_STIFF * off + _DAMP * slow).clip(-2.5, 2.5)
        lift = mass * force[2] / turn[2, 2].clip(0.7)

        x, y, _ = vector(true, "goal.jerk") / GRAVITY
        wrong = _TURN * airframe.misaligned(turn, force) + xp.stack([-y, x, 0 * x]) - spin
        torque = vector(true, f"{BODY}.inertia", ("xx", "yy", "zz")) * _SPIN * wrong
        x, y = (HUB - centre[2]) * lean + centre[:2]  # how far the thrust passes the centre
        torque = torque + lift * xp.stack([y, -x, 0 * x])

        wanted = (
            MIXER
            @ xp.stack([lift, torque[0] / ARM, torque[1] / ARM, torque[2] / airframe.TWIST])
            / 4
        )
        # Ask slow rotors for more than is wanted, so that they answer as soon as quick ones.
        haste = (true[f"{BODY}.rotor_lag"] / (0.02 + true[f"{MOTORS[0]}.delay"]) - 1).clip(0)
        wanted = wanted + haste * (
            wanted - FULL * xp.stack([true[f"{motor}.force"] for motor in MOTORS])
        )
        duties = (wanted.clip(0) / _strengths(true, lift)) ** (1 / true[f"{BODY}.thrust_exponent"])
        # Once its feet touch it can no longer lean into the wind, so it must not be light on them.
        down = (place[2] < airframe.STANDING + 0.008) & (true["goal.velocity[z]"] < 0)
        return airframe.commands(_IDLE + ~down * true["goal.throttle"] * (duties - _IDLE))


def _drag(true: Any, turn: Any, speed: Any) -> Any:
    """In N, along the body's axes."""
    gust = vector(true, "world.gust") if "world.gust[x]" in true else 0.0
    flow = airframe.in_body(turn, speed - vector(true, "world.wind") - gust)
    linear, square = (vector(true, f"{BODY}.{name}") for name in ("drag", "quadratic_drag"))
    return -(linear + square * airframe.length(flow)) * flow


def _strengths(true: Any, lift: Any) -> Any:
    """Each rotor's thrust at full duty, (motor, world), while all four give `lift`."""
    rated, charge, drain, sag = (
        true[f"battery.main.{name}"] for name in ("rated", "charge", "drain", "sag")
    )
    volts = rated * charge - drain * true["world.time"] - sag * lift / FULL
    height = (true[f"{BODY}.position[z]"] + HUB).clip(RADIUS / 2)
    cushion = (true[f"{BODY}.ground_effect"] * (RADIUS / (4 * height)) ** 2).clip(0, 0.5)
    shared = (
        true[f"{BODY}.thrust"] * (volts.clip(1) / airframe.VOLTS) ** true[f"{BODY}.thrust_exponent"]
    )
    return (
        FULL
        * shared
        / (1 - cushion)
        * rg.namespace(lift).stack([true[f"{motor}.gain"] for motor in MOTORS])
    )
