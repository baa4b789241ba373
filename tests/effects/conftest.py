"""A robot for each bundled effect of most families. Bundling an effect gives it one."""

from dataclasses import replace

import pytest

import realgap as rg
from realgap import effects as made
from realgap.effects.catalogue import bundled
from realgap.worlds.assembly import assemble

CHAIN = """<mujoco><worldbody><body name="a"><joint name="a" axis="0.3 1 0.2" armature="0.004"
damping="0.01" frictionloss="0.02"/><inertial pos="0 0 -0.1" mass="1" diaginertia="0.01 0.01 0.01"/>
<body name="b" pos="0.1 0 -0.2"><joint name="b" axis="1 0.2 0.5"/><site name="imu"/>
<inertial pos="0.02 0.03 -0.1" mass="0.5" diaginertia="0.004 0.005 0.003"/>
</body></body></worldbody></mujoco>"""
CRAFT = """<mujoco><option timestep="0.002"/><worldbody>
<geom name="floor" type="plane" size="9 9 1"/>
<body name="craft" pos="0 0 0.0099"><joint name="a" type="slide" axis="1 0 0"/>
<joint name="y" type="slide" axis="0 1 0"/><joint name="z" type="slide"/><joint name="yaw"/>
<geom name="hull" type="box" size="0.1 0.1 0.01" mass="1"/><site name="front" pos="0.1 0 0"/>
<site name="rear" pos="-0.1 0 0"/></body></worldbody><actuator>
<motor name="lift" site="front" gear="0 0 5 0 0 0.1"/>
<general name="drive" site="rear" gear="1 0 0 0 0 0" gainprm="20"/>
<general name="steer" site="front" gear="0 0 0 0 0 0"/></actuator></mujoco>"""
ROTORS, TYRE = made.Rotors("craft", ("lift",)), made.Tyre("rear", drive="drive")
VEHICLES = {
    "rotors": [ROTORS],
    "ground_effect": [ROTORS, made.GroundEffect("craft", ("lift",), radius=0.1, floor=-0.05)],
    "drag": [made.Drag("craft")],
    "wind": [made.Drag("craft", drag=2.0), made.Wind()],
    "gusts": [made.Drag("craft", drag=2.0), made.Gusts()],  # Drag sees them a step late
    "tyre": [made.Tyre("front"), TYRE],
    "steering": [made.Steering("steer"), made.Tyre("front", steering="steer"), TYRE],
    "contact": [made.Contact("craft")],
    "terrain": [made.Terrain()],
    "freewheel": [made.Freewheel("drive")],
}
ACTIVE = {
    "saturation": 0.5, "rate_limit": 5.0, "current_limit": 0.9, "stall": 0.8, "free_speed": 3.0,
    "sample_rate": 40.0, "drops": 0.5, "heating": 500.0, "thermal_time": 1.0, "cable_rest": 0.3,
}  # fmt: skip
FAMILIES = ("drives", "timing", "sensors", "air", "ground")
NAMES = [name for name, kind in bundled().items() if kind.__module__.split(".")[2] in FAMILIES]


@pytest.fixture(scope="module")
def chain(model_of):
    commands = ["joint.a.torque", rg.robot.Command("joint.b.target", kp=2, kd=0.1)]
    signals = ["joint.a.position", "joint.b.velocity", "mount.imu.accelerometer"]
    return rg.Robot(model_of(CHAIN), commands, signals)


@pytest.fixture(scope="module")
def craft(model_of):
    commands = [f"actuator.{name}.ctrl" for name in ("lift", "drive", "steer")]
    return rg.Robot(model_of(CRAFT), commands, ["joint.a.position", "joint.yaw.velocity"])


@pytest.fixture(scope="module", params=[*NAMES, "built in"])
def each_robot(chain, craft, request):
    name = request.param
    if name in VEHICLES:
        return replace(craft, effects=VEHICLES[name])
    if name == "built in":
        return chain
    if name == "attitude_drift":
        chain = replace(chain, measurements=(*chain.measurements, "mount.imu.orientation"))
    if name == "gps":
        return replace(chain, effects=[made.Gps("joint.a.position", fix_rate=70, latency=0.01)])
    return replace(chain, effects=bundled()[name]().on_each(assemble(chain).parts)[:1])


@pytest.fixture(scope="module")
def each_active(each_robot):
    """Values at which the robot's own effects show, or else those that every robot has."""
    assembly = assemble(each_robot)
    own = [p for effect in each_robot.effects for p in effect.parameters(assembly.model)]
    own = own or [p for p in assembly.parameters.values() if not p.follows]
    return {p.name: ACTIVE.get(p.name.rpartition(".")[2], 1.1 * p.nominal or 0.02) for p in own}
