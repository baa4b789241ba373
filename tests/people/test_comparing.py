import numpy as np
import pytest

from realgap.people import compare
from realgap.people.storing import load_patterns


def changes(comparison):
    return {(change.kind, change.name) for change in comparison.changes}


def test_the_same_habits_on_other_days_are_no_change(learned, hall, diary):
    found = compare(learned, hall(seed=1), observations=diary(seed=1), simulated=[hall(seed=2)])
    assert not changes(found) and min(found.overlaps.values()) > 0.8
    assert all(found.figures[key].within for key in ("speed", "standing", "grouped", "crossed"))


@pytest.mark.parametrize(
    ("otherwise", "kind"),
    [
        ({"side": -1}, "side"),
        ({"speed": 0.9}, "speed"),
        ({"every": 2.0}, "arrivals"),
        ({"stop": 10.0}, "new"),
    ],
)
def test_people_who_have_changed(learned, hall, otherwise, kind):
    found = compare(learned, hall(seed=1, **otherwise), simulated=[hall(seed=2)])
    assert kind in {change.kind for change in found.changes}
    assert found.figures["speed"].within == (kind != "speed")


@pytest.mark.parametrize(
    ("otherwise", "expected"),
    [
        ({"angle": 80}, {("angle", "cart"), ("blocked", "cart")}),
        ({"x": 3}, {("place", "cart")}),
        ({"sun": 16.2}, {("time", "glare")}),
        ({"door": False}, {("gone", "door open at room 4")}),
    ],
)
def test_habits_that_have_changed(learned, diary, otherwise, expected):
    assert changes(compare(learned, observations=diary(seed=1, **otherwise))) == expected


def test_two_days_cannot_show_that_a_habit_is_gone(learned, diary):
    found = compare(learned, observations=diary(days=2, door=False))
    assert not found.changes and any("door open" in said for said in found.too_few)


def test_the_commands(hall, tmp_path, cli):
    tracks, file, out = hall(parties=40, every=1.5), tmp_path / "hall.csv", tmp_path / "hall"
    rows = np.c_[tracks.time, tracks.person, 100 * tracks.position]
    np.savetxt(file, rows, "%g", ",", header="time,id,x,y", comments="")
    log = "".join(f"2026-03-0{day},9:00,10:00,<b>cart,6,1,30\n" for day in range(1, 5))
    (tmp_path / "log.csv").write_text(f"date,time,until,what,x,y,angle\n{log}")
    flags = "--observations", tmp_path / "log.csv", "--json"
    status, learned, err = cli("people", "learn", file, "--part", "0-80", "--out", out, *flags)
    assert status == 0 and "centimetres" in err and [1, 2] in learned["tracks"][0]["groups"]
    assert load_patterns(out).walking.median == pytest.approx(1.2, abs=0.06)
    page = (out / "patterns.html").read_text()
    assert page.count("<svg") == 6 and "&lt;b&gt;cart" in page and "<b>cart" not in page
    status, found, _ = cli("people", "compare", out, file, "--part", "80-100", *flags)
    assert status == 0 and found["figures"]["speed"]["simulated"] == pytest.approx(1.2, abs=0.25)
    assert (out / "compare.html").read_text().count("<svg") == 6
    np.savetxt(file, rows + np.array([0, 0, 1e4, 0]), "%g", ",", header="time,id,x,y", comments="")
    status, _, err = cli("people", "compare", out, file)
    assert status == 2 and "outside the area" in err
