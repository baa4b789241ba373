import json
from dataclasses import replace

import mujoco
import numpy as np
import pytest

import realgap as rg

BEST = {
    "body.lower.mass": 0.7,
    "body.lower.com[x]": 0.02,
    "body.lower.inertia[xz]": 0.0002,
    "joint.elbow.friction": 0.05,
    "joint.shoulder.armature": 0.01,
    "actuator.elbow.gain": 0.8,
    "actuator.elbow.delay": 0.013,
    "sensor.elbow.position.delay": 0.01,
}


@pytest.fixture
def twin(arm):
    ideal = rg.Twin.ideal(arm)
    samples = {"joint.elbow.friction": np.linspace(0.04, 0.06, 7)}
    varied = replace(ideal, spread=replace(ideal.spread, best=BEST, samples=samples))
    return varied.randomized({"joint.*.armature": {"scale": {"uniform": [1, 2]}, "shared": True}})


def test_twin_xml_in_plain_mujoco_is_the_best_world(twin, tmp_path):
    twin.save(tmp_path)
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "twin.xml"))
    data, torques, plain = mujoco.MjData(model), np.sin(np.arange(300) / 15), []
    for torque in torques:
        data.actuator("elbow").ctrl = torque
        mujoco.mj_step(model, data)
        plain.append((data.joint("shoulder").qpos[0], data.sensor("elbow.position").data[0]))
    ours = rg.Worlds(twin.robot, BEST).advance({"joint.elbow.torque": torques[None]}, 300).measured
    assert model.actuator("elbow").gainprm[0] == 0.8
    assert ours["joint.shoulder.position"][0] == pytest.approx(np.array(plain)[:, 0], abs=1e-8)
    assert ours["joint.elbow.position"][0, :-1] == pytest.approx(np.array(plain)[1:, 1], abs=1e-8)


def test_a_stored_twin_draws_the_same_worlds(twin, tmp_path):
    twin.save(tmp_path)
    before, after = twin.spread.draw(20), rg.Twin.load(tmp_path).spread.draw(20)
    assert before.keys() == after.keys()
    assert all(np.array_equal(before[name], after[name]) for name in before)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: json.dumps({**json.loads(text), "version": 99}), "newer"),
        (lambda text: text.replace('"spread"', '"other"'), "lacks 'spread'"),
        (lambda text: "[]", "not a twin"),
    ],
)
def test_a_damaged_or_newer_twin_is_refused(twin, tmp_path, damage, cause):
    twin.save(tmp_path)
    (tmp_path / "twin.json").write_text(damage((tmp_path / "twin.json").read_text()))
    with pytest.raises(rg.InputError, match=f"twin.json: .*{cause}"):
        rg.Twin.load(tmp_path)
