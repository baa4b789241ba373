import math
from dataclasses import replace

import pytest

from realgap import files
from realgap.errors import InputError
from realgap.people.storing import load_patterns, save_patterns, with_notes


def leaves(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list) else [value]


def test_patterns_come_back_as_they_were(learned, tmp_path):
    odd = 'a "cart"\n\\ [x] # 台車 \x7f'
    patterns = replace(
        learned, habits={**learned.habits, odd: replace(learned.habits["cart"], note=odd)}
    )
    loaded = load_patterns(save_patterns(patterns, tmp_path))
    assert leaves(files.plain(loaded)) == pytest.approx(leaves(files.plain(patterns)), abs=5e-3)


def test_an_edit_counts_and_the_old_file_is_kept(learned, tmp_path):
    file = save_patterns(learned, tmp_path)
    edited = (
        file.read_text() + '[habits.bin]\nthing = "bin"\nangle = 90\nusual = ["9:30", 10:00:00]\n'
    )
    file.write_text(edited)
    added = load_patterns(tmp_path).habits["bin"]
    assert (added.angle, added.usual) == (math.pi / 2, (34_200, 36_000))
    for _ in range(2):
        save_patterns(learned, tmp_path)
    assert [old.read_text() for old in (tmp_path / "versions").iterdir()] == [edited]


def test_notes_follow_a_gate_whose_number_changes(learned):
    one, two = learned.gates["gate 1"], learned.gates["gate 2"]
    gates = {"gate 1": replace(two, note="lifts"), "gate 2": one}
    old = replace(learned, gates=gates, habits={"bin": replace(learned.habits["cart"], note="old")})
    noted, lost = with_notes(learned, old)
    assert (noted.gates["gate 1"].note, noted.gates["gate 2"].note, lost) == ("", "lifts", ["bin"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("right = 1.0", "right = 75", "passing: right: 75 is not between 0 and 1"),
        ("right = 1.0", "right = nan", "nan is not between"),
        ("right = 1.0", 'right = "yes"', "expected a number"),
        ("right = 1.0", "rigth = 1.0", 'Did you mean "right"'),
        ("right = 1.0", "right = 1,0", r"line \d+"),
        ('[gates."gate 1"]', "[gates.lifts]", 'routes: .* no gate "gate 1"'),
        ("speeds = [", "speeds = [9, ", "from least to most"),
        ('thing = "cart"', "", 'lacks "thing"'),
        ("version = 1", "version = 2", "newer"),
    ],
)
def test_a_wrong_edit_is_explained(learned, tmp_path, old, new, message):
    file = save_patterns(learned, tmp_path)
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=rf"patterns\.toml: .*{message}"):
        load_patterns(tmp_path)
