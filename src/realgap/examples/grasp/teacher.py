"""The scripted controller that every policy begins by imitating."""

import realgap as rg

from .carrying import CLOSE, LIFT, Signals, ramp, touch

_PULL = 3.0  # 1/s, towards the aim; a delay of 0.1 s allows little more
_CREEP, _RISE, _TOP = 0.03, 0.16, 0.165  # m/s, m/s and m
_BELOW = 0.01  # m under the centre, since the pads slide up until the grip suffices
_LOWEST = 0.023  # m, which keeps the wrist off its stop
_LEAST, _PER_LOAD = 1.8, 4.0  # N of squeeze, and so much more for each N that a pad carries


class Teacher:
    """Reach for the object, close gently, then lift while the grip follows the load.

    The lift begins slowly. A pad that slips carries its friction times its squeeze, so the grip
    keeps growing until the object comes along.

    It is told its world's gain and friction in the jaws, and so cannot run on a robot. A pupil in
    the twin thereby learns what the fit found. It makes no use of the object's mass or friction.
    """

    privileged = True

    def __call__(self, known: Signals) -> Signals:
        xp = rg.namespace(known["goal.time"])
        time, height = known["goal.time"], known["joint.z.position"]
        lifting, rising = ramp(time, LIFT, 0.5), ramp(time, LIFT + 0.5, 0.3)
        commands = {}
        for axis in "xy":
            aim = (1 - lifting) * known[f"body.object.position[{axis}]"]
            aim = aim + lifting * known[f"goal.place[{axis}]"]
            speed = _PULL * (aim - known[f"joint.{axis}.position"])
            commands[f"joint.{axis}.target_velocity"] = speed + known[f"goal.velocity[{axis}]"]
        down = _PULL * (xp.maximum(known["body.object.position[z]"] - _BELOW, _LOWEST) - height)
        up = _CREEP + rising * (xp.minimum(4 * (_TOP - height), _RISE) - _CREEP)
        commands["joint.z.target_velocity"] = down + xp.minimum(3 * lifting, 1) * (up - down)
        squeeze = _LEAST + _PER_LOAD * lifting * touch(known, "z").clip(0)
        grip = (squeeze + known["joint.jaw.friction"] / 2) / known["actuator.grip.gain"]
        return {**commands, "actuator.grip.ctrl": ramp(time, CLOSE, 0.2) * grip}
