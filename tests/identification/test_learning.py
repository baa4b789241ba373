"""Learning on a simulated stand-in that has a force which the model lacks."""

import json
import sys
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import realgap as rg
from realgap.effects.learned.inputs import turned
from realgap.identification.learning.blocks import split_blocks
from realgap.logs import Logs
from realgap.report import write_page
from realgap.report.boxes import boxes_section, boxes_verdict


@dataclass(frozen=True)
class Cable(rg.Effect):
    """It pulls harder one way, and drags with the square of the speed."""

    stage: ClassVar = "physics"

    def step(self, state, signals, parameters, randomness):
        angle, speed = signals["joint.hinge.position"], signals["joint.hinge.velocity"]
        return state, {"joint.hinge.load": -0.4 * angle.clip(0) - 0.02 * speed * np.abs(speed)}


@pytest.fixture(scope="module")
def logs(pole, simulate):
    noise = {"sensor.hinge.position.noise": 0.0005, "sensor.hinge.velocity.noise": 0.01}
    *fit, held = simulate(replace(pole, effects=[Cable()]), noise, 0.6, count=4, seconds=4.0)
    return Logs(tuple(fit), (held,), window=0.25)


@pytest.fixture(scope="module")
def boxes(pole, logs):
    return rg.fit_boxes(rg.Twin.ideal(pole), logs, effort=0.3)


def test_grey_beats_white_and_black_beats_no_physics(boxes):
    assert boxes.data == "1 held-out log of a simulated stand-in"
    assert boxes.helps and boxes.held_out and boxes.standing("grey") == "better than"
    for gap in boxes.gaps:
        assert gap.grey < gap.white / 2
        assert gap.black < gap.baseline / 4


def test_the_residual_is_the_missing_force(boxes):
    state = {"joint.hinge.position": np.array([-0.2, 0.3]), "joint.hinge.velocity": np.zeros(2)}
    signals, residual = {**state, "actuator.hinge.ctrl": np.zeros(2)}, boxes.grey.robot.effects[-1]
    _, found = residual.step(residual.start(signals, {}), signals, {"world.timestep": 0.005}, None)
    assert found["joint.hinge.load"] == pytest.approx([0, -0.12], abs=0.04)


def swing(twin, values=None, speed=1.0, ticks=40):
    worlds = rg.Worlds(twin.robot, {**twin.spread.best, **(values or {})})
    worlds.reset({"joint.hinge.position": 0.2, "joint.hinge.velocity": speed})
    return worlds.advance({"joint.hinge.torque": 0.1}, ticks).true["joint.hinge.position"]


def test_grey_fades_to_white_beyond_the_logs(boxes, pole):
    white = rg.Twin.ideal(pole)
    assert swing(boxes.grey, speed=60.0) == pytest.approx(swing(white, speed=60.0), abs=1e-6)
    assert swing(boxes.grey) != pytest.approx(swing(white), abs=1e-3)


def test_black_has_no_physics(boxes):
    other = {"body.pole.mass": 5.0, "joint.hinge.friction": 1.0, "actuator.hinge.gain": 3.0}
    assert swing(boxes.black, other) == pytest.approx(swing(boxes.black), abs=1e-8)


@pytest.mark.parametrize("box", ["grey", "black"])
def test_a_stored_twin_gives_the_figures_of_the_table(boxes, logs, tmp_path, box):
    getattr(boxes, box).save(tmp_path)
    loaded = rg.Twin.load(tmp_path)
    assert loaded.robot.effects == getattr(boxes, box).robot.effects
    found = rg.compare(loaded, replace(logs, fit=logs.holdout, holdout=())).overall
    assert found == pytest.approx({gap.signal: getattr(gap, box) for gap in boxes.gaps})


def test_using_a_stored_twin_needs_no_jax(boxes, tmp_path, monkeypatch):
    boxes.black.save(tmp_path)
    monkeypatch.setitem(sys.modules, "jax", None)
    assert np.array_equal(swing(rg.Twin.load(tmp_path)), swing(boxes.black))


def test_damaged_weights_are_refused(boxes, tmp_path):
    boxes.grey.save(tmp_path)
    document = json.loads((tmp_path / "twin.json").read_text())
    document["robot"]["effects"][-1]["layers"][0].pop()
    (tmp_path / "twin.json").write_text(json.dumps(document))
    with pytest.raises(rg.InputError, match="network is damaged"):
        rg.Twin.load(tmp_path)


def test_a_policy_can_be_tried_on_both(boxes):
    task = rg.tasks.Balance(rate=100, seconds=0.2, pose={"joint.hinge.position": 0.0})
    for twin in (boxes.grey, boxes.black):
        assert rg.success_rate(lambda seen: {}, task, twin, trials=4).share > 0


def test_the_page_says_what_was_measured(boxes, tmp_path):
    write_page(tmp_path / "page.html", "", [boxes_verdict(boxes)], [boxes_section(boxes)])
    page = (tmp_path / "page.html").read_text()
    assert boxes.data in page and "only good within the twin" in page


def test_no_moment_is_in_two_parts(pole, logs):
    parts = vars(split_blocks(pole, replace(logs, holdout=()))).values()
    for one in parts:
        for other in (part for part in parts if part is not one):
            near = np.abs(one.starts[:, None] - other.starts) < one.seconds - 1e-6
            assert not (near & (one.logs[:, None] == other.logs)).any()


def test_a_vector_turns_as_scipy_says():
    turn, vector = Rotation.from_rotvec([0.3, -1.1, 0.7]), np.array([1.0, 2.0, 3.0])
    names = [f"body.b.orientation[{part}]" for part in "xyzw"]
    signals = dict(zip(names, turn.as_quat(), strict=True))
    assert turned(signals, "b", vector) == pytest.approx(turn.apply(vector))
    assert turned(signals, "b", vector, back=True) == pytest.approx(turn.inv().apply(vector))


def test_bad_input_is_refused_before_any_training(pole, logs, boxes):
    white = rg.Twin.ideal(pole)
    for twin, given, message in (
        (pole, logs, "takes a twin"),
        (boxes.grey, logs, "has a learned network already"),
        (white, replace(logs, holdout=logs.fit[:1]), "must not be among"),
        (white, logs.fit[0], "too little to learn from"),
    ):
        with pytest.raises(rg.InputError, match=message):
            rg.fit_boxes(twin, given)


def test_a_missing_extra_is_named_before_the_fit(folder, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    status, _, err = cli("fit", folder, "--boxes")
    assert status == 2 and "needs jax" in err and "[learn]" in err
    assert not (folder / "out/twin.json").exists()
