import csv
import json
from dataclasses import dataclass, replace

import numpy as np
import pytest

import realgap as rg
from realgap.deployment.handover import write_handover
from realgap.robot import Command


def table(folder):
    with (folder / "spread.csv").open(newline="") as file:
        names, *rows = csv.reader(file)
    return dict(zip(names, np.array(rows, float).T, strict=True))


@pytest.fixture(scope="module")
def twin(arm):
    """The logs fixed the sum of two masses, and rules vary a damping and hold a delay."""
    robot = rg.Robot(arm.model, [Command("joint.elbow.target", kp=40, kd=2)], arm.measurements)
    ideal, upper = rg.Twin.ideal(robot), np.linspace(0.7, 0.9, 401)
    best = {"body.upper.mass": 0.8, "body.lower.mass": 0.5, "joint.elbow.damping": 0.1}
    best |= {"joint.elbow.armature": 0.02, "actuator.elbow.gain": 0.9}
    samples = {"body.upper.mass": upper, "body.lower.mass": 1.3 - upper}
    rules = {"joint.elbow.damping": {"scale": {"uniform": [0.5, 2]}}, "actuator.elbow.delay": 0.03}
    return replace(ideal, spread=replace(ideal.spread, best=best, samples=samples)).randomized(
        rules
    )


def test_rows_are_whole_worlds_with_the_rules_applied(twin, tmp_path):
    handover = write_handover(twin, tmp_path)
    assert set(handover.files) == set(tmp_path.iterdir())
    columns = table(tmp_path)
    assert columns["body.upper.mass"] + columns["body.lower.mass"] == pytest.approx([1.3] * 1000)
    assert columns["body.upper.inertia[xx]"] == pytest.approx(columns["body.upper.mass"] / 100)
    assert np.ptp(columns["joint.elbow.damping"]) == pytest.approx(0.15, abs=0.003)
    assert (columns["actuator.elbow.delay"] == 0.03).all()
    assert "joint.elbow.armature" not in columns
    assert rg.read_model(tmp_path / "twin.urdf").compiled.body("lower").mass[0] == 0.5


def test_ranges_are_about_the_best_world_and_the_rest_is_listed(twin, tmp_path):
    write_handover(twin, tmp_path)
    document = json.loads((tmp_path / "spread.json").read_text())
    assert (document["format"], document["version"]) == ("realgap.spread", 1)
    damping, delay = (
        document["parameters"][n] for n in ("joint.elbow.damping", "actuator.elbow.delay")
    )
    assert (damping["unit"], damping["best"]) == ("N·m·s/rad", 0.1)
    assert damping["scale"] == pytest.approx([0.575, 1.925], abs=0.04)
    assert damping["add"] == pytest.approx([-0.0425, 0.0925], abs=0.004)
    assert (delay["scale"], delay["add"]) == (None, [0.03, 0.03])
    rest = document["not_in_urdf"]
    assert rest["parameters"]["joint.elbow.armature"] == {"unit": "kg·m²", "best": 0.02}
    assert "body.upper.mass" not in rest["parameters"]
    assert [rest["actuators"]["elbow"][gain] for gain in ("kp", "kd")] == pytest.approx([36, 1.8])


def test_the_seed_sets_the_draws(twin, tmp_path):
    texts = []
    for seed in (1, 1, 2):
        write_handover(twin, tmp_path, seed=seed)
        texts.append((tmp_path / "spread.csv").read_text())
    assert texts[0] == texts[1] != texts[2]


def test_a_name_is_never_a_formula(pole, tmp_path):
    @dataclass(frozen=True)
    class Odd(rg.Effect):
        def parameters(self, model):
            return [rg.Parameter('=SUM(1,"2").x.y', 1.0)]

    twin = rg.Twin.ideal(rg.Robot(pole.model, effects=[Odd()]))
    write_handover(twin.randomized({"=SUM*": {"uniform": [0, 1]}}), tmp_path)
    assert list(table(tmp_path)) == ['\'=SUM(1,"2").x.y']


def test_a_spread_with_nothing_to_vary_says_so(pole, tmp_path):
    assert any("Nothing varies" in note for note in write_handover(pole, tmp_path).notes)
