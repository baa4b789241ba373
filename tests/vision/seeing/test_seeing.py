"""A locator in the loop, and its errors in its place."""

from types import SimpleNamespace

import numpy as np
import pytest

import realgap as rg
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.sensors import Calibration
from realgap.vision import LocatingCamera, LocatorErrors, measure_errors

SCENE = """<mujoco><option timestep="0.01" gravity="0 0 0"/>
<asset><material name="lit" emission="1"/></asset><worldbody><site name="eye" pos="0 0 1"/>
<body name="ball" pos="2 0 1"><freejoint/><geom size="0.3" material="lit"/></body>
</worldbody></mujoco>"""
LENS = Calibration.ideal(80, 60, 100)


class Blobs:
    """Finds a glowing ball of known radius, by its centre and area."""

    calibration = LENS

    def locate(self, picture):
        pixels = np.argwhere(picture[..., 0] > 128)[:, ::-1]
        if not len(pixels):
            return SimpleNamespace(position=None)
        depth = 0.3 * np.hypot(100 / np.sqrt(len(pixels) / np.pi), 1)
        return SimpleNamespace(position=LENS.rays(pixels.mean(axis=0)) * depth)


def worlds_of(model_of, count, values=None, **settings):
    camera = LocatingCamera("eye", body="ball", frame_rate=10, **settings)
    robot = rg.Robot(model_of(SCENE), effects=[camera])
    return rg.Worlds(robot, values, randomness=Randomness.seeded(0, count))


def seen(trace):
    """(world, 4): the position, and whether it was found."""
    return np.stack([values[:, -1] for values in trace.measured.values()], axis=1)


@pytest.mark.parametrize("source", [{"locator": Blobs()}, {"errors": LocatorErrors.none(LENS)}])
def test_pictures_and_errors_tell_the_same_of_a_nudge_a_delay_and_a_miss(model_of, source):
    faults = {"camera.eye.turn[y]": [0, 0.05, 0, 0], "camera.eye.delay": [0, 0, 0.1, 0]}
    worlds = worlds_of(model_of, 4, {n: np.array(v) for n, v in faults.items()}, **source)
    worlds.reset({"body.ball.position[z]": np.array([1, 1, 1, 9]), "body.ball.velocity[y]": 1})
    wanted = [[2, 0.2, 1, 1], [1.99, 0.3, 1, 1], [2, 0.1, 1, 1], [2, 0, 1, 0]]
    assert seen(worlds.advance({}, 25)) == pytest.approx(np.array(wanted), abs=0.025)


def test_it_stops_looking(model_of):
    worlds = worlds_of(model_of, 1, errors=LocatorErrors.none(LENS), until=0.1)
    worlds.reset({"body.ball.velocity[y]": 1})
    assert seen(worlds.advance({}, 40))[0] == pytest.approx([2, 0.1, 1, 1])


def test_measured_errors_come_back_in_worlds(model_of, tmp_path):
    """They were measured at 1 m, so at 2 m they are twice as large. Each episode keeps its own."""
    answers = iter([[0.01, 0, 1], None, [0, -0.022, 1.1], [0.01, 0, 1]])
    told = SimpleNamespace(
        calibration=LENS, locate=lambda _: SimpleNamespace(position=next(answers))
    )
    measure_errors(told, range(4), [[0, 0, 1]] * 4).save(tmp_path / "errors.json")
    worlds = worlds_of(model_of, 400, errors=tmp_path / "errors.json")
    first, second = seen(worlds.reset()), seen(worlds.advance({}, 10))
    both = (first[:, 3] == 1) & (second[:, 3] == 1)
    places, counts = np.unique(first[both, :3].round(6), axis=0, return_counts=True)
    assert places == pytest.approx(np.array([[2, -0.02, 1], [2.2, 0, 1.044]]))
    assert (counts[0] / both.sum(), both.mean()) == pytest.approx((2 / 3, 0.75**2), abs=0.07)
    assert np.array_equal(first[both], second[both])
    twin = rg.Twin.ideal(worlds.robot)
    assert [twin.spread.parameters[f"camera.eye.{q}"].swept for q in ("delay", "fog")] == [1, 0]
    twin.save(tmp_path)
    assert rg.Twin.load(tmp_path).robot.effects[0].errors.missed == 0.25


def test_what_cannot_work_is_named(model_of):
    with pytest.raises(InputError, match="needs a locator or its errors"):
        worlds_of(model_of, 1)
    with pytest.raises(InputError, match=r"has 8 × 6 pixels, but its locator was made for 80 × 60"):
        worlds_of(model_of, 1, locator=Blobs(), calibration=LENS.scaled(0.1))
    with pytest.raises(InputError, match="in none of the 2 pictures"):
        measure_errors(Blobs(), np.zeros((2, 60, 80, 3)), [[0, 0, 1]] * 2)
    with pytest.raises(InputError, match="2 pictures need as many positions, not 1"):
        measure_errors(Blobs(), np.zeros((2, 60, 80, 3)), [[0, 0, 1]])
