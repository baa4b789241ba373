import numpy as np
import pytest
from PIL import Image

from realgap import files
from realgap.parameters import Randomness
from realgap.parameters.rules import spell_rule
from realgap.project.randomizing import randomized_by
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.faults.catalogue import fault_spread
from realgap.sensors.camera.faults.developing import develop
from realgap.sensors.camera.frames import Frames
from realgap.vision.gaps.comparing import compare_pictures
from realgap.vision.looks.kinds import looks

HARSH = {"camera.*.defocus": {"uniform": [2, 2.5]}, "camera.*.exposure": {"uniform": [-2.5, -2]}}


@pytest.fixture(scope="module")
def taken(discs, tmp_path_factory):
    def folder_of(spread, count, seed):
        folder, keys = tmp_path_factory.mktemp("pictures"), Randomness.seeded(seed, count)
        ideal = Frames(np.array([discs(k % 4, 128, 96) for k in range(count)]))
        found = develop(ideal, Calibration.ideal(128, 96, 100), spread.draw_with(keys), keys)
        for number, picture in enumerate(found.colour):
            Image.fromarray(picture).save(folder / f"{number}.bmp")
        return folder

    return folder_of


@pytest.fixture(scope="module")
def renders(taken):
    spread = fault_spread()
    folder = taken(spread, 30, 0)
    rules = {name: spell_rule(rule) for name, (_, rule) in spread.rules.items()}
    files.store(folder / "set.json", "set", {"randomize": rules, "nominal": spread.completed({})})
    return folder


def test_pictures_of_one_kind_cover_each_other(taken, renders):
    found = compare_pictures(renders, [taken(fault_spread(), 12, 1)])
    assert all(gap.covered and not gap.widen for gap in found.gaps)
    assert found.rules["camera.main.defocus"] == fault_spread().rules["camera.main.defocus"][1]


def test_the_advice_closes_a_planted_gap(taken, renders, cli, tmp_path):
    photos = taken(fault_spread().randomized(HARSH), 8, 2)
    status, found, _ = cli("vision", "compare", renders, photos, "--out", tmp_path, "--json")
    gaps = {gap["name"]: gap for gap in found["gaps"]}
    assert status == 0 and found["inside"] == 0
    assert "100 % of the photos are darker" in gaps["exposure"]["message"]
    assert 2.2 < gaps["blur"]["widen"]["camera.main.defocus"][1] < 3.5
    assert gaps["red"]["covered"] and "more blurred" in (tmp_path / "gap.html").read_text()
    wider = randomized_by(looks(["faults"]), tmp_path / "randomize.toml")
    after = {gap.name: gap for gap in compare_pictures(taken(wider, 30, 0), [photos], wider).gaps}
    assert after["blur"].outside == after["exposure"].outside == 0


def test_other_renders_never_narrow_the_defaults(taken):
    plain = looks(())
    found = compare_pictures(taken(plain, 4, 0), [taken(plain.randomized(HARSH), 1, 0)])
    ranges = {name: ends for gap in found.gaps for name, ends in gap.widen.items()}
    low, high = ranges["camera.main.exposure"]
    assert low < -2 and high == pytest.approx(0.9) and "look.surface.repeats" not in ranges
    assert any("taken to have no faults" in note for note in found.notes)
