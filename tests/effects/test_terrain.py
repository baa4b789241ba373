"""The terrain, against rays cast by plain MuJoCo and a ball that rolls down it."""

import mujoco
import numpy as np
import pytest

import realgap as rg
from realgap.effects import Terrain

BALL = """<mujoco><worldbody><geom name="floor" type="plane" size="0 0 1"/>
<body name="ball" pos="0 0 0.1"><freejoint/><geom size="0.1"/></body></worldbody></mujoco>"""


@pytest.fixture(scope="module")
def ball(model_of):
    return rg.Robot(model_of(BALL), [], ["body.ball.position"], effects=[Terrain(rings=2)])


def heights(ball, values, places):
    model = rg.Worlds(ball, values).model_of(0)
    data, skipped = mujoco.MjData(model), model.body("ball").id
    mujoco.mj_kinematics(model, data)
    down = np.array([0.0, 0, -1])
    starts = np.c_[places, np.full(len(places), 5.0)]
    return 5 - np.array(
        [mujoco.mj_ray(model, data, s, down, None, 1, skipped, None) for s in starts]
    )


PLACES = np.random.default_rng(0).uniform(-3.1, 3.1, (300, 2))


def test_the_floor_rises_by_its_slope(ball):
    found = heights(ball, {"world.slope[x]": 0.3, "world.slope[y]": -0.1}, PLACES)
    assert found == pytest.approx(PLACES @ [0.3, -0.1])


def test_every_way_out_crosses_the_steps(ball):
    raised = np.abs(PLACES).max(axis=1) // 0.8 % 2
    assert heights(ball, {"world.step_height": 0.05}, PLACES) == pytest.approx(0.05 * raised)


def test_stones_stand_out_by_up_to_their_height(ball):
    found = heights(ball, {"world.stones": 0.02}, PLACES)
    assert found.min() == pytest.approx(0)
    assert found.max() == pytest.approx(0.02, abs=0.002)


def test_in_each_world_a_ball_rolls_down_its_own_slope(ball):
    slopes = np.array([0.0, 0.1, 0.2])
    worlds = rg.Worlds(ball, {"world.slope[y]": slopes})
    speed = worlds.advance({}, 500).true["body.ball.velocity[y]"]
    gained = (speed[:, -1] - speed[:, 249]) / 0.5
    assert gained == pytest.approx(-5 / 7 * 9.81 * slopes / (1 + slopes**2), abs=0.02)


def test_a_missing_floor_is_answered_with_the_planes(ball):
    with pytest.raises(rg.InputError, match=r'no level plane "ground".*floor'):
        rg.Worlds(rg.Robot(ball.model, [], [], effects=[Terrain(floor="ground")]))
