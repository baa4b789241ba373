from dataclasses import replace

import numpy as np
import pytest

import realgap as rg
from realgap.identification.noise import noise_of
from realgap.logs import Series

TIME = np.arange(5000) / 500
WAVE, SPEED = np.sin(5 * TIME), np.abs(np.cos(5 * TIME))


def interval(deviations):
    generator = np.random.default_rng(0)
    series = Series(TIME, WAVE + deviations * generator.standard_normal(len(TIME)))
    size, factors = noise_of([series], 400, generator)
    return size * np.percentile(factors, [5, 95])


def test_a_steady_noise_is_known_closely():
    low, high = interval(0.001)
    assert 0.00085 < low < 0.001 < high < 0.00115


def test_a_noise_that_grows_with_speed_spans_slow_and_fast_motion():
    assert interval(0.001 + 0.003 * SPEED) == pytest.approx([0.0012, 0.004], rel=0.2)


def test_an_orientations_noise_is_not_lost_in_its_largest_part(model_of, simulate):
    body = '<body name="b"><freejoint/><geom size=".1"/></body>'
    model = model_of(f'<mujoco><option gravity="0 0 0"/><worldbody>{body}</worldbody></mujoco>')
    robot, name = rg.Robot(model, (), ["body.b.orientation"]), "sensor.b.orientation.noise"

    def normalised(stretch):
        length = np.linalg.norm([own.values for own in stretch.measurements.values()], axis=0)
        seen = {n: Series(s.time, s.values / length) for n, s in stretch.measurements.items()}
        return replace(stretch, measurements=seen)

    (log,) = simulate(robot, {name: 1e-3}, count=1, seconds=2)
    twin = rg.fit(robot, log.edited(normalised))
    assert twin.parameters[name].value == pytest.approx(1e-3, rel=0.15)
