"""A scripted trot. It records the logs, and is what every policy first imitates."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

import realgap as rg

from .legs import BEAT, FRONT, HIPS, LEFT, LEGS, LINK, PARTS, SIDE, angles, travel, upward, vector

_TRUNK, _LEGS = 5.2, 7.6  # kg, of the unfitted model
_STIFFNESS = 70.0  # N·m/rad, of each joint's loop
_SETTLE = 0.077  # of a step's news that the slow averages take in: 0.5 s at 25 Hz


class Gains(NamedTuple):
    """Along one level axis. "Excess" is the trunk's velocity less the command."""

    stride: float  # of the command, at which a standing foot sweeps back
    drift: float  # m/s more, for what the legs' sag loses at each step
    climb: float  # m/s more, for each unit of slope
    hold: float  # of the slow excess, which is taken off
    catch: float  # s; a foot lands this times the excess further out (Raibert's rule)
    brake: float  # s; and a standing foot pushes against it by this
    hill: float  # m by which the feet stand downhill, for each unit of slope
    lean: float  # m; the same for a quick tilt
    sway: float  # of a quick tilt, which the standing legs yield to; pushing back comes too late
    damp: float  # s; they push against its rate instead


AHEAD = Gains(0.95, 0.113, 0.66, 1.24, 0.1, 0.14, 0.345, 0.07, 0.075, 0.021)
ASIDE = Gains(0.77, 0.0, 0.42, 0.84, 0.135, 0.077, 0.27, 0.0, 0.09, 0.038)


@dataclass(frozen=True)
class Trot:
    """Diagonal legs swing together, in time with the task's clock. It needs the trunk's velocity,
    which only the lab's motion capture gives. The numbers come from a random search."""

    cadence: float = 2.5  # Hz, as in the task
    lead: float = 0.16  # of a cycle, by which the targets run ahead of the clock
    swing: float = 0.43  # of a cycle
    late: float = 0.095  # of a cycle, by which the weight follows the stance
    ramp: float = 0.14  # of a cycle, in which it comes on
    retract: float = 0.18  # of a stride, by which a swinging foot overshoots before it lands
    height: tuple[float, float] = (0.295, 0.315)  # m from a hip down to its foot: front, hind
    lift: tuple[float, float] = (0.11, 0.08)  # m
    place: tuple[float, float] = (0.031, -0.085)  # m by which a foot stands ahead of its hip
    splay: float = 0.067  # m by which it stands outside its thigh
    clear: float = 0.4  # of a hip's drop, by which its foot lifts higher
    reach: float = 0.175  # of a quick tilt, which the swinging legs reach down into
    support: tuple[float, float] = (0.95, 0.63)  # of the weight: for the hips, for the rest
    ahead: Gains = AHEAD
    aside: Gains = ASIDE

    def __call__(self, measured: Any, state: Any) -> Any:
        """The state is the slow average of the tilt, which is the slope, and of the excess."""
        xp = rg.namespace(measured["goal.phase"])
        sweep, arc, load = self._timing(measured["goal.phase"])
        wanted = xp.stack([measured["goal.forward"], measured["goal.sideways"]])
        now = xp.stack([xp.stack(upward(measured)[:2]), xp.stack(travel(measured)) - wanted])
        slow = _SETTLE * now + (0.0 if state is None else (1 - _SETTLE) * state)
        (slope, behind), tilt, excess = slow, now[0] - slow[0], now[1]
        hips, (roll, pitch) = (
            (FRONT * HIPS[0], LEFT * (HIPS[1] + SIDE)),
            vector(measured, "gyro", "xy"),
        )
        spins, rates = measured["goal.turn"] * np.stack([-hips[1], hips[0]]), (-pitch, roll)
        weight, centre = _carried(measured)
        feet, raised = [], tilt[0] * hips[0] + tilt[1] * hips[1]
        z = arc * (_ends(self.lift) - self.clear * xp.minimum(raised, 0)) - _ends(self.height)
        z = z + (1 - load) * self.reach * raised
        for i, gain in enumerate((self.ahead, self.aside)):
            speed = gain.stride * wanted[i] + spins[i] + gain.drift
            speed = speed + (gain.climb * slope[i] - gain.hold * behind[i])
            feet.append(
                sweep * speed * (1 - self.swing) / self.cadence
                + excess[i] * (gain.catch * (sweep + 0.5) + gain.brake * load)
                + (centre[i] - gain.hill * slope[i] - gain.lean * tilt[i])
            )
            z = z + load * hips[i] * (gain.damp * rates[i] - gain.sway * tilt[i])
        x, y = feet[0] + _ends(self.place), feet[1] + LEFT * (SIDE + self.splay)
        hip, thigh, knee = angles(x, y, z)
        # A position loop carries a load only through an error, so its target lies that far off.
        out, down = (
            share * weight * load / load.sum(axis=0) / _STIFFNESS for share in self.support
        )
        targets = hip - out * y, thigh + down * x, knee - down * LINK * xp.sin(thigh + knee)
        return {
            f"joint.{leg}_{part}.target": target[place]
            for place, leg in enumerate(LEGS)
            for part, target in zip(PARTS, targets, strict=True)
        }, slow

    def _timing(self, phase: Any) -> tuple[Any, Any, Any]:
        """For each foot: its place in the stride, from -0.5 to 0.5; its lift; and its load."""
        xp = rg.namespace(phase)
        cycle = (phase / (2 * np.pi) + self.lead - BEAT) % 1
        swings = cycle < self.swing
        along = xp.where(swings, cycle / self.swing, (cycle - self.swing) / (1 - self.swing))
        returning = along - 0.5 - self.retract * xp.sin(2 * np.pi * along)
        from_mid_swing = abs((cycle - self.late - self.swing / 2 + 0.5) % 1 - 0.5)
        load = xp.clip(0.5 + (from_mid_swing - self.swing / 2) / self.ramp, 0, 1)
        return xp.where(swings, returning, 0.5 - along), swings * xp.sin(np.pi * along), load


class Teacher(Trot):
    """The same trot, told the true state and the trunk's mass and centre in each world."""

    privileged: ClassVar[bool] = True


def _ends(values: tuple[float, float]) -> Any:
    return np.where(FRONT > 0, *values)


def _carried(known: Any) -> tuple[Any, list[Any]]:
    """The robot's weight in N, and how far the trunk shifts its centre along x and y."""
    trunk = known.get("body.trunk.mass", _TRUNK)
    share = trunk / (trunk + _LEGS)
    return 9.81 * (trunk + _LEGS), [share * known.get(f"body.trunk.com[{a}]", 0.0) for a in "xy"]
