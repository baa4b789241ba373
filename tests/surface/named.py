"""The names of the parameters and signals that realgap offers now, with `*` for a part's name."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

import realgap as rg
from realgap import effects as made
from realgap.effects.catalogue import bundled
from realgap.parameters.names import split
from realgap.people import populate
from realgap.people.patterns import Area, Gate, Habit, Patterns, Route
from realgap.robot import signals
from realgap.vision.looks.kinds import looks
from realgap.worlds.assembly import assemble

_MODEL = """<mujoco><worldbody><geom name="floor" type="plane" size="9 9 1"/>
<body name="PART" pos="0 0 1"><joint name="PART" armature="0.01" stiffness="1"/>
<geom name="PART" size="0.1"/>
<site name="PART"/></body>
<body name="GOODS" pos="1 0 1"><freejoint/><geom type="box" size="0.1 0.1 0.1"/></body></worldbody>
<tendon><fixed name="BELT" damping="1" frictionloss="1" armature="1" stiffness="1">
<joint joint="PART" coef="1"/></fixed></tendon>
<actuator><motor name="ROTOR" site="PART" gear="0 0 1 0 0 0.1"/>
<motor name="VALVE" joint="PART"/></actuator></mujoco>"""
_PART = "PART"
_ROTORS = made.Rotors(_PART, ("ROTOR",))
_BUCKET = {"edge": (0, 0, 0), "heel": (1, 0, 0), "lip": (0, 0, 1)}
# Those that need settings, each after the effects that it builds on.
_GIVEN = {
    "gps": [made.Gps("joint.PART.position")],
    "rotors": [_ROTORS],
    "ground_effect": [_ROTORS, made.GroundEffect(_PART, ("ROTOR",), radius=0.1)],
    "drag": [made.Drag(_PART)],
    "wind": [made.Wind()],
    "gusts": [made.Gusts()],
    "tyre": [made.Tyre(_PART)],
    "steering": [made.Steering("ROTOR")],
    "contact": [made.Contact(_PART)],
    "terrain": [made.Terrain()],
    "freewheel": [made.Freewheel("ROTOR")],
    "shape": [made.Shape("GOODS")],
    "cylinder": [made.Cylinder("VALVE")],
    "pump": [made.Cylinder("VALVE"), made.Pump(actuators=("VALVE",))],
    "soil": [made.Soil(_PART, **_BUCKET, width=1, capacity=1, corner=(0, 0), size=(2, 2))],
    "lidar": [rg.sensors.Lidar(_PART, beams=4)],
    "camera": [rg.sensors.Camera(_PART, rg.sensors.Calibration.ideal(8, 6, 10))],
}
_PLACE = Patterns(
    Area((((-4, -2), (4, -2), (4, 2), (-4, 2)),)),
    {"a": Gate(((-3, -1), (-3, 1))), "b": Gate(((3, -1), (3, 1)))},
    {"ab": Route("a", "b", 100)},
    {},
    habits={_PART: Habit("cart", centre=(1, 1), spread=(0.1, 0.1), size=(1, 0.5))},
)


def offered():
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "robot.xml")).write_text(_MODEL)
        loop = rg.robot.Command("joint.PART.target", kp=2, kd=0.1)
        others = ["actuator.ROTOR.ctrl", "actuator.VALVE.ctrl"]
        sensed = ["joint.PART.position", "mount.PART.accelerometer", "mount.PART.orientation"]
        robot = rg.Robot(rg.read_model(path), [loop, *others], sensed)
    usual = assemble(robot).parameters.keys()
    found = {"of every robot": usual}
    for name in sorted({*bundled(), *_GIVEN} - {"learned"}):  # only `fit --boxes` makes that one
        *before, own = _GIVEN.get(name) or bundled()[name]().on_each(assemble(robot).parts)[:1]
        assembly = assemble(replace(robot, effects=(*before, own)))
        found[f"of {name}"] = assembly.owned[assembly.effects.index(own)]
    found["of people"] = assemble(populate(robot, _PLACE).robot).parameters.keys() - usual
    found["of a synthetic set"] = looks().parameters
    found["commands"] = [f"joint.PART.{q}" for q in signals._JOINT_COMMANDS] + [
        "actuator.PART.ctrl"
    ]
    found["measurements"] = [
        *(f"joint.PART.{q}" for q in signals._JOINT_MEASUREMENTS),
        *(f"body.PART.{q}" for q in signals.FRAME_MEASUREMENTS),
        *(f"mount.PART.{q}" for q in signals._MOUNT_MEASUREMENTS),
        *(f"{kind}.PART.{q}" for kind, q in signals._CONDITIONS),
    ]
    return {
        "Parameters and signals": {
            entry: dict.fromkeys(("", *sorted(map(_general, names))), "")
            for entry, names in found.items()
        }
    }


def _general(name):
    """A vector stands for its components."""
    kind, owner, quantity, _ = split(name)
    return f"{kind}.*.{quantity}" if re.search("[A-Z]", owner) else name.partition("[")[0]
