import shutil
import tomllib

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import realgap as rg
from realgap.logs.log import samples
from realgap.project.mending import spelled


@given(st.text(), st.text(min_size=1))
def test_any_text_stays_text_in_toml(value, key):
    assert tomllib.loads(f"x = {spelled({key: [value]})}") == {"x": {key: [value]}}


def draft(cli, folder, header, change=lambda rows: rows):
    rows = change(np.loadtxt(folder / "logs/fit-1.csv", delimiter=",", skiprows=1)[:, :4])
    np.savetxt(folder / "log.csv", rows, delimiter=",", header=header, comments="")
    status, found, _ = cli(
        "init", folder / "pole.xml", folder / "log.csv", "--out", folder / "new", "--json"
    )
    assert status == 0
    return found


@pytest.mark.parametrize(
    "header", ["t,hinge_effort,hinge/position,HingeVel", "time,u0,q0,dq0", "time,a,b,c"]
)
def test_columns_are_matched_by_name_number_or_behaviour(cli, folder, header):
    found, (_, torque, angle, speed) = draft(cli, folder, header), header.split(",")
    assert found["commands"] == {"joint.hinge.torque": torque}
    assert found["measurements"] == {"joint.hinge.position": angle, "joint.hinge.velocity": speed}


def test_a_unit_is_guessed_and_marked(cli, folder):
    found = draft(
        cli, folder, "time,torque,angle,speed", lambda rows: rows * [1, 1, 57.29578, 57.29578]
    )
    assert found["measurements"]["joint.hinge.position"] == {"column": "angle", "unit": "deg"}
    lines = (folder / "new/realgap.toml").read_text().splitlines()
    assert all("# guess" in line for line in lines if line.startswith('"joint'))


def test_init_never_overwrites(cli, folder):
    before = (folder / "realgap.toml").read_text()
    status, _, err = cli("init", folder / "pole.xml", folder / "logs/held.csv", "--out", folder)
    assert (status, (folder / "realgap.toml").read_text()) == (2, before)
    assert "exists" in err


def test_the_pendulums_draft_fits_unedited(cli, data, tmp_path):
    pendulum = data / "robots/double-pendulum"
    logs = sorted(pendulum.glob("excitation/*.csv"))[:3]
    found = cli("init", pendulum / "pendulum.urdf", *logs, "--out", tmp_path, "--json")[1]
    assert list(found["commands"].values()) == ["tau_con1", "tau_con2"]
    status, fitted, _ = cli("fit", tmp_path, "--json")
    assert (status, fitted["validation"]["better"]) == (0, True)


@pytest.mark.parametrize("model", ["so101_new_calib.urdf", "so101_new_calib.xml"])
def test_a_lerobot_set_is_matched_by_name_and_seen_to_be_normalised(cli, data, tmp_path, model):
    source, chunk = data / "formats/lerobot", tmp_path / "set/data/chunk-000"
    chunk.mkdir(parents=True)
    shutil.copytree(source / "meta", tmp_path / "set/meta", copy_function=shutil.copyfile)
    pq.write_table(pq.read_table(source / "other_frames.parquet"), chunk / "file-000.parquet")
    found = cli(
        "init", data / "robots/so101" / model, tmp_path / "set", "--out", tmp_path, "--json"
    )[1]
    project = rg.load(tmp_path)
    assert "normalised" in (tmp_path / "realgap.toml").read_text()
    for joint in project.robot.model.names("joint"):
        assert found["commands"][f"joint.{joint}.target"]["column"] == f"action.{joint}.pos"
        assert (
            found["measurements"][f"joint.{joint}.position"]["column"]
            == f"observation.state.{joint}.pos"
        )
    # This joint reaches 100, which is its upper limit.
    assert samples(project.logs.fit, "joint.wrist_flex.position").max() == pytest.approx(
        1.658, abs=0.002
    )
    assert cli("check", tmp_path)[0] == 0


def test_the_turtlebots_model_comes_from_its_bag(cli, data, tmp_path):
    bag = data / "formats/turtlebot3"
    found = cli("init", bag, bag, "--out", tmp_path, "--json")[1]
    assert rg.load(tmp_path).robot.model.names("joint") == ["wheel_left_joint", "wheel_right_joint"]
    weights = found["commands"]["joint.wheel_left_joint.target_velocity"]["columns"]
    assert list(weights.values()) == pytest.approx(
        [1 / 0.033, -0.08 / 0.033], rel=0.15
    )  # its wheel and track
    assert cli("compare", tmp_path)[0] == 0
