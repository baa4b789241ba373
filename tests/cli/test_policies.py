"""`train`, `stress` and `export`, on a pole that needs no logs."""

import json

import pytest

PROJECT = """
model = "pole.xml"
commands = { "joint.hinge.torque" = "tau" }
measurements = { "joint.hinge.position" = "angle", "joint.hinge.velocity" = "speed" }
randomize = { "actuator.hinge.gain" = { uniform = [0.8, 1.2] } }
stress = { trials = 60, rarest = 0.01 }
train = { candidates = 24, kept = 6, rounds = 6, attempts = 3 }
policy = { each_world = true }

[task]
name = "balance"
seconds = 0.6
pose = { "joint.hinge.position" = 3.1416 }
limit = 2

[[events]]
kind = "push"
on = "joint.hinge"
size = { normal = [0, 1] }
time = 0.1
train = false
"""
CONTROLLER = """
def pd(measured):
    error = measured["joint.hinge.position"] - 3.1416
    torque = -5 * error - 0.5 * measured["joint.hinge.velocity"]
    return {"joint.hinge.torque": max(-2, min(2, torque))}
"""


@pytest.fixture
def project(recorded, tmp_path):
    (tmp_path / "pole.xml").write_text((recorded / "pole.xml").read_text())
    (tmp_path / "realgap.toml").write_text(PROJECT)
    (tmp_path / "mine.py").write_text(CONTROLLER)
    return tmp_path


def test_a_failure_is_stored_replayed_trained_on_and_exported(project, cli):
    assert "realgap stress" in cli("train", project, "--scenarios")[2]
    status, result, _ = cli("stress", project, "--policy", "mine:pd", "--require", "95%", "--json")
    assert (status, result["met"]) == (1, False)
    assert 0.5 < result["success"]["share"] < 0.95
    failure = result["search"]["failures"][0]
    assert "push on joint.hinge" in [cause["name"] for cause in failure["causes"]]
    assert failure["scenario"]["name"] in (project / "out/stress.html").read_text()
    path = project / f"history/scenarios/{failure['scenario']['name']}.json"
    status, out, _ = cli("stress", project, "--policy", "mine:pd", "--scenario", path)
    assert (status, "fails at" in out) == (1, True)

    plain = cli("train", project, "--json")[1]
    assert cli("train", project, "--scenarios", "--json")[1]["weights"] != plain["weights"]
    status, exported, _ = cli("export", project, "--json")
    assert (status, exported["difference"] < 1e-5) == (0, True)
    assert {"policy.onnx", "runner.py", "twin.urdf", "spread.csv", "train.html"} <= {
        path.name for path in (project / "out").iterdir()
    }
    status, ours, _ = cli("stress", project, "--require", "0.5", "--json")
    assert (status, len(ours["replays"]) > 0) == (0, True)
    onnx = project / "out/policy.onnx"
    theirs = cli(
        "stress", project, "--policy", onnx, "--engine", "pybullet", "--trials", 60, "--json"
    )[1]
    assert theirs["engine"]["in_mujoco"] == ours["success"]
    assert theirs["engine"]["differ"] <= 2


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"push"', '"psuh"', '[[events]] number 1: there is no kind of event "psuh"'),
        ('on = "joint.hinge"', 'on = "hinge"', "joint.hinge"),
        ("time = 0.1", "time = 7", "past the task's seconds"),
        ("time = 0.1", "when = 0.1", 'no setting "when"'),
        ("candidates = 24", "memory = 1", 'memory is a setting of method = "ppo"'),
        ("rarest = 0.01", "rarest = 1000", "[stress]"),
    ],
)
def test_a_wrong_table_is_explained(project, cli, old, new, cause):
    (project / "realgap.toml").write_text(PROJECT.replace(old, new))
    status, _, err = cli("train", project)
    assert (status, cause in err) == (2, True), err


@pytest.mark.parametrize(
    ("content", "cause"),
    [({"values": {"body.rod.mass": 1}}, "body.rod.mass"), ({"events": [{"knd": 1}]}, "knd")],
)
def test_a_wrong_scenario_is_explained(project, cli, content, cause):
    path = project / "mine.json"
    path.write_text(json.dumps({"format": "realgap.scenario", "version": 1, **content}))
    status, _, err = cli("stress", project, "--policy", "mine:pd", "--scenario", path)
    assert (status, cause in err, "mine" in err) == (2, True, True), err
