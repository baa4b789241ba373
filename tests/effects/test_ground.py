"""Tyres, steering and contacts, against closed forms."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest

import realgap as rg
from realgap.effects import Contact, Freewheel, Steering, Tyre
from realgap.errors import InputError
from realgap.identification.scales import scales_of
from realgap.worlds.assembly import assemble
from realgap.worlds.storing import best_world

# 1000 kg on a wheelbase of 2.5 m, with 60 % of it in front.
CAR = """<mujoco><option timestep="0.01"/><worldbody><body name="car">
<joint name="x" type="slide" axis="1 0 0"/><joint name="y" type="slide" axis="0 1 0"/>
<joint name="yaw" axis="0 0 1"/><inertial pos="0 0 0" mass="1000" diaginertia="400 1200 1400"/>
<site name="front" pos="1 0 0"/><site name="rear" pos="-1.5 0 0"/></body></worldbody><actuator>
<general name="drive" site="rear" gear="1 0 0 0 0 0" gainprm="4000"/>
<general name="steer" site="front" gear="0 0 0 0 0 0"/></actuator></mujoco>"""
BOX = """<mujoco><option timestep="0.002" cone="elliptic"/><worldbody>
<geom name="floor" type="plane" size="9 9 1" friction="1.2" solref="0.01 1"/>
<body name="box" pos="0 0 0.01"><freejoint/>
<geom name="box" type="box" size="0.1 0.1 0.01" mass="1"/></body></worldbody></mujoco>"""
PAIR = '<contact><pair geom1="floor" geom2="box"/></contact></mujoco>'
DRIVE, STEER = "actuator.drive.ctrl", "actuator.steer.ctrl"
TYRES = (Tyre("front", steering="steer", rolling=0.0), Tyre("rear", drive="drive", rolling=0.0))


@pytest.fixture(scope="module")
def car(model_of):
    signals = [f"joint.{joint}.position" for joint in ("x", "y", "yaw")]
    return rg.Robot(model_of(CAR), [DRIVE, STEER], signals, effects=TYRES)


def drive(robot, values=None, speed=0.0, throttle=0.0, steer=0.0, ticks=200):
    """Each world's speed, rate of turn and distance along x, at the end."""
    worlds = rg.Worlds(robot, values)
    worlds.reset({"joint.x.velocity": speed})
    true = worlds.advance({DRIVE: throttle, STEER: steer}, ticks).true
    x, y, turn = (true[f"joint.{joint}.velocity"][:, -1] for joint in ("x", "y", "yaw"))
    return np.hypot(x, y), turn, true["joint.x.position"][:, -1]


def test_tyres_share_the_weight_by_the_lever_rule(car):
    values = rg.Worlds(car, {"body.car.mass": 2000.0}).values
    loads = [values[f"mount.{axle}.load"][0] for axle in ("front", "rear")]
    assert loads == pytest.approx([0.6 * 19620, 0.4 * 19620])


def test_a_slow_turn_has_the_kinematic_radius_on_each_side(car):
    steering = Steering("steer", steering_ratio=0.4, steering_asymmetry=0.25)
    robot = replace(car, effects=(steering, *TYRES))
    speed, turn, _ = drive(robot, {"body.car.mass": np.full(2, 1e3)}, 0.3, steer=np.array([1, -1]))
    assert speed / abs(turn) == pytest.approx(np.hypot(2.5 / np.tan([0.5, 0.3]), 1.5), rel=0.005)


def test_a_fast_turn_is_wider_by_the_understeer_gradient(car):
    speed, turn, _ = drive(car, {"mount.front.cornering": 4.0}, 15.0, steer=0.005)
    understeer = (1 / 4 - 1 / 8) * speed**2 / 9.81
    assert speed / turn == pytest.approx((2.5 + understeer) / 0.005, rel=0.01)


def test_it_coasts_as_far_as_rolling_resistance_allows_and_stays(car):
    speed, _, distance = drive(car, {"mount.front.rolling": 0.2, "mount.rear.rolling": 0.2}, 3.0)
    assert (speed[0], distance[0]) == pytest.approx((0, 9 / (2 * 0.2 * 9.81)), abs=0.02)


def test_a_driven_tyre_pushes_no_harder_than_its_grip(car):
    speed, *_ = drive(car, {"mount.rear.grip": np.array([2.0, 0.25])}, throttle=1.0)
    assert speed == pytest.approx([2 * 4.0, 2 * 0.25 * 0.4 * 9.81], rel=0.02)


def test_a_freewheel_has_a_top_speed_and_never_brakes(car):
    robot = replace(car, effects=(Freewheel("drive", droop=0.5, fade=1.0), *TYRES))
    speeds, throttles = np.array([0, 0, 5.0]), np.array([0.5, -0.5, 0.1])
    speed, *_ = drive(robot, {"body.car.mass": np.full(3, 1e3)}, speeds, throttles)
    assert speed == pytest.approx([0.5, 0.5, 5.0], rel=0.005)


@pytest.fixture(scope="module")
def whole(car):
    return replace(car, effects=(Steering("steer"), Freewheel("drive"), *TYRES))


def test_every_parameter_shows_and_a_world_is_the_same_alone(whole):
    own = [p for effect in whole.effects for p in effect.parameters(assemble(whole).model)]
    moved = np.eye(len(own), len(own) + 1)
    values = {p.name: p.nominal + 0.02 * row for p, row in zip(own, moved, strict=True)}
    together = np.stack(drive(whole, values, 8.0, 0.3, 0.2, 50), axis=1)
    changes = np.abs(together[:-1] - together[-1]).max(axis=1)
    assert [p.name for p, size in zip(own, changes, strict=True) if size < 1e-8] == []
    for world in (0, len(own) // 2, len(own) - 1):
        alone = drive(whole, {n: column[world] for n, column in values.items()}, 8.0, 0.3, 0.2, 50)
        assert np.ravel(alone) == pytest.approx(together[world], abs=1e-10)


def test_priors_are_possible_values(whole, simulate):
    assembly = assemble(whole)
    scales = scales_of(assembly, simulate(whole, {}, 0.2, 1, 1.0, level=0.2))
    for effect in whole.effects:
        for name, prior in effect.priors(assembly.model, scales).items():
            (low, high), parameter = prior.at(np.array([-1.0, 1.0])), assembly.parameters[name]
            assert parameter.low <= low < high <= parameter.high


@pytest.fixture(scope="module", params=[BOX, BOX.replace("</mujoco>", PAIR)], ids=["geom", "pair"])
def box(model_of, request):
    return rg.Robot(model_of(request.param), [], ["body.box.position"], effects=[Contact("box")])


def slide(robot, values, speed=2.0):
    """Where it ends, (world, axis)."""
    worlds = rg.Worlds(robot, values)
    worlds.reset({"body.box.velocity[x]": speed})
    return np.stack([path[:, -1] for path in worlds.advance({}, 600).measured.values()], axis=1)


def test_a_box_slides_its_distance_even_on_a_floor_with_more_friction(box):
    frictions = np.array([0.2, 0.4])
    distances = slide(box, {"body.box.contact_friction": frictions})[:, 0]
    assert distances == pytest.approx(4 / (2 * frictions * 9.81), rel=0.03)


def test_a_box_sinks_by_the_square_of_softness_and_damping(box):
    values = {
        "body.box.contact_softness": [0.01, 0.02, 0.01],
        "body.box.contact_damping": [1, 1, 2],
    }
    depths = 0.01 - slide(box, {name: np.array(v) for name, v in values.items()}, 0.0)[:, 2]
    assert depths[1:] / depths[0] == pytest.approx([4, 4], rel=0.1)


def test_nominal_contact_is_the_models_own(box):
    assert slide(box, {}) == pytest.approx(slide(replace(box, effects=()), {}), abs=1e-9)


def test_plain_mujoco_repeats_a_contact(box):
    values = {"body.box.contact_friction": 0.3, "body.box.contact_softness": 0.03}
    spec, lacking = best_world(box, values)
    spec.compile()
    model = mujoco.MjModel.from_xml_string(spec.to_xml())
    data = mujoco.MjData(model)
    data.qvel[0] = 2.0
    mujoco.mj_step(model, data, 600)
    assert (lacking, data.qpos[:3]) == ([], pytest.approx(slide(box, values)[0], abs=1e-5))


def test_they_survive_storing(whole, box, tmp_path):
    for robot in (whole, box):
        rg.Twin.ideal(robot).save(tmp_path)
        assert rg.Twin.load(tmp_path).robot.effects == robot.effects


@pytest.mark.parametrize(
    ("effects", "message"),
    [
        ([Tyre("front", steering="wheel")], 'no command drives an actuator "wheel"'),
        ([Tyre("front", drive="steer")], "must push at a mount"),
        ([Tyre("front", drive="drive"), Tyre("rear", drive="drive")], "drive_share"),
        ([Tyre("front"), Tyre("front")], "has two tyres"),
        ([Tyre("front", grip=0.0)], "grip must be from"),
        ([Contact("car")], 'cannot act on the body "car"'),
    ],
)
def test_bad_settings_are_explained(car, effects, message):
    with pytest.raises(InputError, match=message):
        rg.Worlds(replace(car, effects=effects))
