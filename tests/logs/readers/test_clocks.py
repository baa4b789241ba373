from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from realgap.errors import InputError
from realgap.logs import read_recording

MIDNIGHT = datetime(2024, 2, 1, 23, 59, 59, 970_000)


def table(header, stamp, rows=8):
    return f"{header},x\n" + "".join(f"{stamp(i)},{i}\n" for i in range(rows))


def dated(pattern):
    return lambda i: f"{MIDNIGHT + timedelta(milliseconds=10 * i):{pattern}}"


def time_of(recording, name="x"):
    return recording.episodes[0].columns[name].time


HUNDRED_HERTZ = [
    ("time", lambda i: 5 + i / 100),
    ("t", lambda i: 10 * i),
    ("timestamp", lambda i: 1_500_000_000 + 10_000 * i),  # µs since boot, as large as Unix time
    ("stamp", lambda i: 10**7 * i),
    ("Time [ms]", lambda i: 10 * i),
    ("Zeit (µs)", lambda i: 10_000 * i),
    ("TimeUS", lambda i: 10_000 * i),
    ("millis", lambda i: (65_500 + 10 * i) % 2**16),
    ("micros", lambda i: (2**32 - 25_000 + 10_000 * i) % 2**32),
    ("time_us", lambda i: (2**32 - 25_000 + 10_000 * i) % 2**32 - 2**31),
    ("time", lambda i: f"1700000000.{10**7 * i + 123:09d}"),
    ("time", lambda i: 1_700_000_000_000 + 10 * i),
    ("time", lambda i: 1_700_000_000_000_000_001 + 10**7 * i),
    ("stamp.sec,stamp.nanosec", lambda i: "{},{}".format(*divmod(10**18 - 10**7 * (3 - i), 10**9))),
    ("time", lambda i: f"{i / 100} sec"),
    ("when", dated("%Y-%m-%dT%H:%M:%S.%fZ")),
    ("time", dated("%Y-%m-%d %H:%M:%S.%f+02:00")),
    ("time", dated("%d/%m/%Y %H:%M:%S.%f")),
    ("time", dated("%m/%d/%y %I:%M:%S.%f %p")),
    ("time", dated("%d-%b-%Y %H:%M:%S.%f")),
    ("date,time", dated("%Y-%m-%d,%H:%M:%S.%f")),
    ("time", dated("%M:%S.%f")),
    ("time", lambda i: f"0 days 00:00:00.{i:02d}"),
]


@pytest.mark.parametrize(("header", "stamp"), HUNDRED_HERTZ)
def test_stamps_become_exact_seconds(read, header, stamp):
    recording = read(table(header, stamp))
    np.testing.assert_allclose(time_of(recording), np.arange(8) / 100, rtol=0, atol=1e-12)
    assert list(recording.episodes[0].columns) == ["x"]
    assert recording.warnings == ()


def test_a_spreadsheets_day_numbers_are_dates(read):
    assert read(table("time", lambda i: 45356.5 + i / 86_400)).duration == pytest.approx(7)


def test_a_change_of_time_zone_is_no_jump(read):
    text = "time,x\n2024-03-31T01:59:59+01:00,1\n2024-03-31T03:00:00+02:00,2\n"
    assert read(text).duration == 1


def test_an_assumed_unit_is_noted_and_can_be_overridden(read):
    text = table("time", lambda i: 10 * i)
    assert "milliseconds" in read(text).notes[0]
    assert read(text, time_unit="s").duration == 70
    assert read(text, time_unit="s").notes == ()


@pytest.mark.parametrize("step", [1, 300])
def test_an_ambiguous_unit_is_refused(read, step):
    with pytest.raises(InputError, match="time_unit"):
        read(table("time", lambda i: step * i))


def test_of_two_clocks_the_sounder_is_taken(read):
    text = table("time,camera time", lambda i: f"{i // 4 + 50 * (i > 9)},{i / 100}", rows=20)
    recording = read(text)
    assert recording.episodes[0].columns["x"].clock == "camera time"
    assert list(recording.episodes[0].columns) == ["time", "x"]
    assert 'not "time"' in recording.notes[0]
    assert read(text, time="time", time_unit="s").duration == 54


@pytest.mark.parametrize("header", ["loop_time", "T [°C]", "dt", "left_ticks", "timeout"])
def test_a_signal_is_not_mistaken_for_a_clock(read, header):
    rising = header != "loop_time"
    recording = read(table(header, lambda i: i / 100 if rising else 0.01 + i % 2 / 1000))
    assert recording.duration is None
    assert time_of(recording) is None


def test_a_rate_makes_a_clock_and_beats_a_guess_but_not_a_name(read):
    text = table("time", lambda i: i / 100)
    recording = read(text, rate=10)
    assert recording.duration == 0.7
    assert list(recording.episodes[0].columns) == ["time", "x"]
    assert read(text, rate=10, time="time").duration == 0.07


def test_a_bad_clock_is_left_as_it_is(read):
    stamps = [0.02, 0.03, 0.0, 0.04, 0.04, 9.0]
    assert time_of(read(table("time", stamps.__getitem__, rows=6))).tolist() == pytest.approx(
        stamps
    )


def test_a_counter_that_restarts_is_not_unwrapped(read):
    stamps = [40_000, 40_010, 40_020, 0, 10, 20]
    assert time_of(read(table("millis", stamps.__getitem__, rows=6)))[3] == 0


def test_blocks_side_by_side_keep_their_own_clocks(read):
    rows = (f"{i / 10},{i}," + (f"{i / 4},{i}\n" if i < 4 else ",\n") for i in range(9))
    recording = read("time a,a,time b,b\n" + "".join(rows))
    assert time_of(recording, "b").tolist() == [0, 0.25, 0.5, 0.75]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "tine"}, 'Did you mean "time"'),
        ({"time_unit": "ticks"}, "s, ms, us or ns"),
        ({"rate": 0}, "positive"),
        ({"columns": ["time"]}, "is the clock"),
    ],
)
def test_wrong_settings_are_named(read, options, message):
    with pytest.raises(InputError, match=message):
        read(table("time", lambda i: i / 100), **options)


@given(st.integers(0, 4 * 10**18), st.lists(st.integers(0, 10**12), min_size=2, unique=True))
def test_nanoseconds_survive_any_origin(tmp_path_factory, origin, offsets):
    path = tmp_path_factory.getbasetemp() / "stamps.csv"
    path.write_text(table("time_ns", lambda i: origin + 2**33 * (i > 0) + offsets[i], len(offsets)))
    expected = np.array(offsets) + 2**33 * (np.arange(len(offsets)) > 0)
    assert np.round(time_of(read_recording(path)) * 1e9).tolist() == list(expected - min(expected))
