from pathlib import Path

import numpy as np
import pytest
from scipy.signal import lfilter

import realgap as rg
from realgap.identification.resting import allan_variance, drift_of, from_rest
from realgap.logs import Log, Series, Stretch

TIME = np.arange(200_000) / 100


def axes(noise, instability, walk):
    white = np.random.default_rng(0).standard_normal((3, 3, len(TIME)))
    kept = np.exp(-0.01 / 2.0)
    wander = lfilter([np.sqrt(1 - kept**2)], [1, -kept], white[1])
    values = noise * white[0] + instability * wander + walk * 0.1 * white[2].cumsum(axis=1)
    return [Series(TIME, row) for row in values]


def test_noise_wander_and_walk_are_told_apart():
    found = drift_of(axes(0.02, 0.005, 0.001))
    assert found.noise == pytest.approx(0.02, rel=0.03)
    assert found.instability == pytest.approx(0.005, rel=0.15)
    assert found.instability_time == pytest.approx(2.0, rel=0.4)
    assert found.walk == pytest.approx(0.001, rel=0.4)


def test_white_noise_has_no_drift():
    found = drift_of(axes(0.02, 0, 0))
    assert found.instability + 10 * found.walk < 0.02 / 30


def test_a_real_gyro_is_white_noise_at_first(data):
    rows = np.loadtxt(data / "formats/imu/xsens_gyro_at_rest.txt")
    series = [Series(rows[:, 0], rows[:, i]) for i in (1, 2, 3)]
    found = drift_of(series)
    assert found.noise == pytest.approx(rows[:, 1:].std(axis=0).mean(), rel=0.2)
    assert found.instability < found.noise / 3
    assert allan_variance(series[0], np.array([1]))[0] == pytest.approx(
        np.diff(rows[:, 1]).var() / 2, rel=1e-3
    )


def test_a_project_takes_bias_and_drift_from_a_log_at_rest(folder, edit, cli):
    edit('"speed"', '"speed"\n"body.pole.gyro" = ["gx", "gy", "gz"]')
    edit(
        "[stand_in]",
        '[stand_in]\neffects = [{ name = "sensor_offset", signal = "body.*", offset = 0.04 }]',
    )
    edit("fit-*.csv", "fit-1.csv")
    assert cli("record", folder)[0] == 0
    rows = [TIME[:9000], *(0.04 + series.values[:9000] for series in axes(0.02, 0.005, 0))]
    np.savetxt(
        folder / "still.csv", np.transpose(rows), delimiter=",", header="time,gx,gy,gz", comments=""
    )
    edit("[logs]", '[logs]\nrest = ["still.csv"]')
    status, result, _ = cli("fit", folder, "--json")
    found = result["parameters"]
    assert status == 0
    assert found["sensor.pole.gyro.offset[y]"]["value"] == pytest.approx(0.04, abs=0.003)
    assert found["sensor.pole.gyro.instability"]["value"] == pytest.approx(0.005, rel=0.3)
    assert rg.effects.SensorDrift("body.pole.gyro") in rg.Twin.load(folder / "out").robot.effects


@pytest.mark.parametrize(
    ("swing", "noise", "said"), [(2, 0.01, "moves by far more"), (0, 0, "never changes")]
)
def test_a_log_that_is_not_at_rest_is_refused(pole, swing, noise, said):
    robot = rg.Robot(pole.model, pole.commands, ["body.pole.gyro"])
    moving = (Series(TIME, s.values + swing * np.sin(TIME)) for s in axes(noise, 0, 0))
    stretch = Stretch(0, TIME[-1], {}, dict(zip(robot.measurements, moving, strict=True)))
    with pytest.raises(rg.InputError, match=said):
        from_rest(robot, [Log(Path("still.csv"), (stretch,))])
