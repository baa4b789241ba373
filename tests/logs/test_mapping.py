import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from realgap import InputError
from realgap.logs import Series, units
from realgap.logs.mapping import read_log
from realgap.logs.source import Source

ANGLE, TORQUE = "joint.j.position", "joint.j.torque"
TIME = np.arange(200) / 100


@pytest.fixture
def read(tmp_path):
    def log_of(time, angle, torque=None, header="time,q,u", **source):
        rows = np.column_stack([time, angle, np.cos(time) if torque is None else torque])
        np.savetxt(tmp_path / "log.csv", rows, delimiter=",", header=header, comments="")
        measured = Source(**{"columns": {"q": 1}, "si": "rad", **source})
        return read_log(tmp_path / "log.csv", {TORQUE: Source({"u": 1})}, {ANGLE: measured})

    return log_of


def angles(log):
    return np.concatenate([stretch.measurements[ANGLE].values for stretch in log.stretches])


def test_unit_scale_and_offset_apply_in_that_order(read):
    assert angles(read(TIME, 90 + 0 * TIME, unit="deg", scale=-2, offset=1)) == pytest.approx(
        1 - np.pi
    )


def test_columns_combine_by_their_weights(read):
    assert angles(read(TIME, TIME, columns={"q": 2, "u": -1})) == pytest.approx(
        2 * TIME - np.cos(TIME)
    )


def test_a_unit_in_the_header_is_applied_unless_that_is_ambiguous(read):
    assert angles(read(TIME, TIME, header="time,q [deg],u")) == pytest.approx(np.radians(TIME))
    with pytest.raises(InputError, match="also has a scale"):
        read(TIME, TIME, header="time,q [deg],u", scale=0.01745)
    with pytest.raises(InputError, match="not a unit of rad"):
        read(TIME, TIME, header="time,q [mm],u")


@pytest.mark.parametrize(
    ("unit", "si", "factor"),
    [
        ("°", "rad", np.pi / 180),
        ("Deg/Sec", "rad/s", np.pi / 180),
        ("RPM", "rad/s", np.pi / 30),
        ("mNm", "N·m", 1e-3),
        ("N.m", "N·m", 1),
        ("m/s^2", "m/s²", 1),
        ("g", "m/s²", 9.80665),
    ],
)
def test_units_as_people_spell_them(unit, si, factor):
    assert units.factor(unit, si) == pytest.approx(factor)


@pytest.mark.parametrize(
    ("period", "low"), [(2 * np.pi, -np.pi), (360, 0), (4096, 0), (65536, -32768)]
)
def test_wrapped_angles_and_counters_are_unwrapped(read, period, low):
    true = period * (0.3 + 1.7 * np.sin(2 * TIME))
    assert angles(read(TIME, (true - low) % period + low)) == pytest.approx(true)


def test_whole_turns_that_are_not_wrapped_stay(read):
    assert angles(read(TIME, 20 * TIME)) == pytest.approx(20 * TIME)


def test_nothing_crosses_a_gap(read):
    time = np.where(TIME < 1, TIME, TIME + 0.5)
    log = read(time, time)
    assert [t for s in log.stretches for t in (s.start, s.end)] == pytest.approx(
        [0, 0.99, 1.5, 2.49]
    )
    assert "log.csv: a gap of 0.51 s from 0.99 s" in log.warnings[0]


def test_a_nan_is_named_by_its_line_and_a_run_of_them_is_a_gap(read):
    values = TIME.copy()
    values[50] = np.nan
    assert len(read(TIME, values).stretches) == 1
    values[100:130] = np.nan
    for log in (read(TIME, values), read(TIME, TIME, values)):
        assert len(log.stretches) == 2
        assert "line 52" in " ".join(log.warnings)
        assert np.isfinite(angles(log)).all()


def test_a_clock_that_turns_back_never_mixes_the_two_parts(read):
    log = read(np.where(TIME < 1, TIME, TIME - 0.6), TIME)
    assert angles(log) == pytest.approx(TIME)
    assert len(log.stretches) == 2
    assert "backwards at line 102" in log.warnings[0]


def test_excluded_seconds_are_left_out(read):
    kept = angles(read(TIME, TIME).without([(0.505, 1.495)]))
    assert kept == pytest.approx(np.delete(TIME, np.s_[51:150]))


@given(st.lists(st.tuples(st.integers(1, 30), st.floats(-5, 5)), min_size=1, max_size=12))
def test_the_mean_of_a_held_command_agrees_with_fine_sampling(samples):
    steps, values = np.array(samples).T
    series = Series(np.cumsum(steps) / 100, values)
    fine = series.held(np.arange(-50, 400) / 100 + 0.005)
    assert series.mean_between(np.arange(-50, 401, 25) / 100) == pytest.approx(
        fine.reshape(-1, 25).mean(axis=1), abs=1e-9
    )


def test_a_slow_sensors_repeats_are_one_sample_at_its_arrival(read):
    time = np.arange(100) / 100
    (stretch,) = read(time, np.arange(100) // 10 / 10, repeats=True).stretches
    assert stretch.measurements[ANGLE].time == pytest.approx(time[10::10])
    assert stretch.measurements[ANGLE].values == pytest.approx(time[10::10])
    assert len(angles(read(time, 0 * time, repeats=True))) == 100  # at rest, it is no gap
