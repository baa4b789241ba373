import math
from datetime import datetime, timedelta

import numpy as np
import pytest

from realgap.errors import InputError
from realgap.people import read_observations, read_tracks
from realgap.people.measures import measure


@pytest.fixture(scope="module")
def truth(hall):
    return hall(parties=12)


@pytest.fixture
def saved(tmp_path, truth):
    def save(header, row, name="tracks.csv"):
        columns = truth.time, truth.person, *truth.position.T, truth.group
        lines = [row(*values) for values in zip(*(c.tolist() for c in columns), strict=True)]
        (tmp_path / name).write_text("\n".join([header, *lines, ""]))
        return tmp_path / name

    return save


def stamp(time):
    return (datetime(2026, 3, 2, 14, 30) + timedelta(seconds=time)).isoformat()


FORMS = {
    "plain": ("time,id,x,y", lambda t, i, x, y, g: f"{t},{i},{x},{y}"),
    "centimetres": ("time,id,x,y", lambda t, i, x, y, g: f"{t},{i},{100 * x},{100 * y}"),
    "millimetres": ("t,track_id,x,y", lambda t, i, x, y, g: f"{t},{i},{1e3 * x},{1e3 * y}"),
    "stated feet": (
        "time,id,x_ft,y_ft",
        lambda t, i, x, y, g: f"{t},{i},{x / 0.3048},{y / 0.3048}",
    ),
    "milliseconds": ("time,id,x,y", lambda t, i, x, y, g: f"{1e3 * t:.0f},{i},{x},{y}"),
    "unix": ("timestamp,id,x,y", lambda t, i, x, y, g: f"{t + 1.77e9:.1f},{i},{x},{y}"),
    "dates": ("time,person,x,y", lambda t, i, x, y, g: f"{stamp(t)}+09:00,P{i},{x},{y}"),
    "european": ("Hall\nY;X;ID;Time", lambda t, i, x, y, g: f"{y};{x};{i};{t}".replace(".", ",")),
    "no names": ("", lambda t, i, x, y, g: f"{t},{i},{x},{y}"),
    "eth": ("", lambda t, i, x, y, g: f"{15 * t:.0f} {i} {x} 0 {y} 0 0 0"),
    "trajnet": ("", lambda t, i, x, y, g: f"{25 * t:.0f}\t{i}\t{x}\t{y}"),
    "jülich": (
        "# framerate: 2.5 fps\n# id frame x/cm y/cm z/cm",
        lambda t, i, x, y, g: f"{i} {t * 2.5:.0f} {100 * x} {100 * y} 170",
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_tracks(saved, truth, form):
    read = read_tracks(saved(*FORMS[form]))
    assert read.time - read.time.min() == pytest.approx(truth.time - truth.time.min(), abs=1e-4)
    assert read.position == pytest.approx(truth.position)
    assert (read.who == truth.who).all() and read.group is None


def test_the_time_of_day_is_that_on_the_wall(saved, truth):
    read = read_tracks(saved(*FORMS["dates"]))
    assert read.daytime + read.time.min() == pytest.approx(14.5 * 3600 + truth.time.min())
    read = read_tracks(saved(*FORMS["plain"]), daytime=600)
    assert read.daytime + read.time.min() == pytest.approx(600)


@pytest.mark.parametrize("alone", ["", "-1", "none", "nan"])
def test_groups_and_those_alone(saved, truth, alone):
    path = saved(
        "time,id,x,y,group", lambda t, i, x, y, g: f"{t},{i},{x},{y},{alone if g < 0 else g}"
    )
    read = read_tracks(path).groups
    assert ((read < 0) == (truth.groups < 0)).all() and len(set(read)) == len(set(truth.groups))


def test_listed_groups_that_share_an_id_are_one(saved, tmp_path):
    saved(*FORMS["eth"], "obsmat.txt")
    (tmp_path / "groups.txt").write_text("1 2\n\n2 3\n7 8\n7 8\n99\n")
    read = read_tracks(tmp_path)
    group = dict(zip(read.person[read.firsts], read.groups, strict=True))
    assert group[1] == group[2] == group[3] != group[7] == group[8] != group[5] == -1


def test_pixels_are_named_and_then_scaled(saved, truth, tmp_path):
    path = saved("time,id,x,y", lambda t, i, x, y, g: f"{t},{i},{40 * x},{40 * y}")
    with pytest.raises(InputError, match=r"may be pixels.*--unit 0\.02"):
        read_tracks(path)
    assert read_tracks(path, unit=0.025).position == pytest.approx(truth.position)
    matrix = np.array([[0.02, 0.003, 1], [0, 0.03, -2], [0, 4e-4, 1]])
    (tmp_path / "H.txt").write_text("\n".join(" ".join(map(str, row)) for row in matrix))

    def seen(t, i, x, y, g):
        u, v, w = np.linalg.solve(matrix, [x, y, 1])
        return f"{t},{i},{u / w},{v / w}"

    path = saved("time,id,x (px),y (px)", seen)
    with pytest.raises(InputError, match="in pixels"):
        read_tracks(path)
    found = read_tracks(path, homography=tmp_path / "H.txt").position
    assert found == pytest.approx(truth.position, abs=1e-9)


def test_reused_ids_become_other_people(saved, truth):
    read = read_tracks(saved("time,id,x,y", lambda t, i, x, y, g: f"{t},{i % 8},{x},{y}"))
    assert sorted(np.bincount(read.who)) == sorted(np.bincount(truth.who))
    assert "used again" in " ".join(read.notes) and "two places" in " ".join(read.notes)


def test_gaps_strays_and_repeats_are_mended_and_named(saved, truth):
    def spoiled(t, i, x, y, g):
        if 3 < x < 6 and i == 3:
            return ""
        row = f"{t},{i},{x},{y + 30 * (i == 7 and 4 < x < 4.45)}"
        return f"{row}\n{row}" if i == 9 else f"{t},{i},," if i == 11 and 9 < x < 10 else row

    read = read_tracks(saved("time,id,x,y", spoiled))
    assert len(read.firsts) == len(truth.firsts) and np.abs(read.position[:, 1]).max() < 2
    assert measure(read).speed == pytest.approx(measure(truth).speed, abs=0.01)
    for word in ("Bridged 3 gaps", "repeat", "far from", "no readable"):
        assert word in " ".join(read.notes)


def test_jitter_is_named(saved):
    noise = np.random.default_rng(0).normal
    path = saved("t,id,x,y", lambda t, i, x, y, g: f"{t},{i},{noise(x, 0.06)},{noise(y, 0.06)}")
    assert "jitter by about 6 cm" in read_tracks(path).notes[0]


def test_jitter_in_close_rows_is_smoothed_away(tmp_path):
    generator = np.random.default_rng(0)
    time = np.arange(0, 20, 0.04)[generator.random(500) > 0.1]
    x = np.interp(time, [0, 5, 15, 20], [0, 6, 6, 12])
    places = np.c_[x, 0 * x] + [691_000, 5_334_000] + generator.normal(0, 0.06, (len(x), 2))
    table = np.c_[time, 0 * time, places]
    np.savetxt(tmp_path / "a.csv", table, "%.3f", ",", header="time,id,x,y", comments="")
    found = measure(read_tracks(tmp_path / "a.csv"))
    assert (found.standing, found.speed) == pytest.approx((0.5, 1.2), abs=0.04)


def test_people_who_mostly_wait_are_in_metres(tmp_path):
    time = np.arange(0, 100, 0.5)
    x = np.interp(time, [0, 5, 95, 100], [0, 6, 6, 12]) + 0.005 * np.sin(time)
    rows = "".join(f"{t},1,{own},0\n" for t, own in zip(time, x, strict=True))
    (tmp_path / "a.csv").write_text(f"time,id,x,y\n{rows}")
    read = read_tracks(tmp_path / "a.csv")
    assert not read.notes and read.position[:, 0] == pytest.approx(x)


@pytest.mark.parametrize(("cell", "unknown"), [("", True), ("-1", False)])
def test_a_group_column_that_nobody_filled_in_says_nothing(saved, cell, unknown):
    path = saved("time,id,x,y,group", lambda t, i, x, y, g: f"{t},{i},{x},{y},{cell}")
    assert (read_tracks(path).group is None) == unknown


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("time,x,y\n0,1,2\n1,2,3\n", "no column for id"),
        ("frame,id,x,y\n0,1,0,0\n1,1,0.1,0\n", "--rate"),
        ("time,id,x,y\n0,1,0,0\n1,2,1,0\n", "nobody is seen at two"),
        ("time,id,x,y,x\n0,1,0,0,1\n1,1,1,0,2\n", "may each be the x"),
        ("time,id,x,y\n0,1,0,0\n1,1,1,0\n2,1,2,0\n3,1,3,0\n4,1,4,0\n5,1,99999,0\n", "span"),
        ("time,id,x,y\n0,1,11.5,48.1\n1,1,11.50001,48.1\n", "degrees"),
    ],
)
def test_bad_tracks_are_explained(tmp_path, text, message):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.csv: .*{message}"):
        read_tracks(tmp_path / "bad.csv")


def test_the_native_recordings(data):
    street = read_tracks(data / "people/street/zara01")
    raw = np.loadtxt(data / "people/street/zara01/obsmat.txt")
    speeds = np.hypot(raw[:, 5], raw[:, 7])
    assert measure(street).speed == pytest.approx(np.median(speeds[speeds > 0.2]), abs=0.01)
    corridor = read_tracks(data / "people/corridor/uo-050-180-180.txt")
    assert corridor.step == 1 / 16 and 13 < np.ptp(corridor.position[:, 1]) < 15


def test_a_table_as_staff_type_it(tmp_path):
    (tmp_path / "log.csv").write_text(
        "Floor 2\n\nDate;From;To;What;Where;X (cm);Y (cm);Angle;Blocked;State;Who\n"
        "14.03.2026;9:10 am;9:35;Cart;Room 4;1210;60,5;35°;60 %;;A\n"
        ";;;Door;Room 4;;;;;open\n"
        "15.03.2026;23:30;0:15;none\n"
    )
    table = read_observations(tmp_path / "log.csv")
    cart, door, night = table.entries
    assert (cart.thing, cart.place, cart.start, cart.end) == ("cart", "room 4", 33_000, 34_500)
    assert (*cart.position, cart.angle, cart.blocked) == pytest.approx(
        (12.1, 0.605, math.radians(35), 0.6)
    )
    assert (door.thing, door.start, door.end) == ("door open", 33_000, None)
    assert (night.thing, night.end - night.start, night.start // 86_400) == ("nothing", 2700, 1)
    assert "Who" in table.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("when,remark\n9:00,cart\n", "names the columns"),
        ("time,what\nsoon,cart\n", 'line 2: "soon" is no time'),
        ("time,what,x,y\n9:00,cart,1,\n", "line 2: it has only one of x and y"),
        ("time,what,angle\n9:00,cart,steep\n", 'line 2: "steep" cannot be the angle'),
        ("time,until,what\n10:00,9:00,cart\n", "line 2: it ends at 09:00"),
        ("date,time,what\n01/02/2026,9:00,cart\n", "line 2: .* may be"),
    ],
)
def test_bad_tables_are_explained(tmp_path, text, message):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.csv: .*{message}"):
        read_observations(tmp_path / "bad.csv")
