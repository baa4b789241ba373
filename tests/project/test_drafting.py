import shutil
import tomllib

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import realgap as rg
from realgap.logs.log import samples
from realgap.project.drafting.words import body_vectors, joint_columns
from realgap.project.mending import spelled

# The default alphabet, which Hypothesis would work out by encoding every character.
LETTERS = st.characters(max_codepoint=0xD7FF) | st.characters(min_codepoint=0xE000)


@given(st.text(LETTERS), st.text(LETTERS, min_size=1))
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
    "header",
    [
        "t,hinge_effort,hinge/position,HingeVel",
        "time,u0,q0,dq0",
        "time,a,b,c",
        "t,current,current_position,current_velocity",
        "t,target_moment_0,theta0,theta0_dot",
    ],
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
    (jitter,) = cli("check", tmp_path, "--json")[1]["findings"]
    assert (jitter["kind"], jitter["mend"]) == ("clock", [])  # a bag would not take a rate
    shown = cli("inspect", bag)[1]
    assert "/imu/angular_velocity.z" in shown and "covariance" not in shown


@pytest.mark.parametrize(
    ("joints", "columns"),
    [
        (["joint1", "joint2"], ["joint0_pos", "joint1_pos"]),
        (["joint1", "joint0"], ["joint1_pos", "joint0_pos"]),
        (["ur_shoulder_joint", "ur_elbow_joint"], ["shoulder_pos", "elbow_pos"]),
        (["joint1", "joint2"], ["joint1_pos", "joint2_pos"]),
        (["a", "b"], ["θ1", "θ2"]),
    ],
)
def test_each_joint_gets_its_own_column(joints, columns):
    found = joint_columns(joints, reversed(columns))
    assert [found[joint]["position"].columns[0] for joint in joints] == columns


def test_a_unit_in_mixed_case_is_read_off_the_name(cli, folder):
    found = draft(cli, folder, "time,tau_mNm,angle,speed", lambda rows: rows * [1, 1000, 1, 1])
    assert found["commands"]["joint.hinge.torque"] == {"column": "tau_mNm", "unit": "mNm"}


def test_a_vector_is_what_the_end_of_its_name_says():
    stems = ["/velocity_controller/odom/pose.position.", "home_position/", "imu/delta_velocity."]
    stems += ["/velocity_controller/odom/twist.linear.", "imu/var_gyro.", "local_position/v"]
    found = body_vectors(stem + axis for stem in stems for axis in "xyz")
    assert {quantity: guess.columns[0] for quantity, guess in found.items()} == {
        "position": stems[0] + "x",
        "velocimeter": stems[3] + "x",
        "velocity": stems[5] + "x",
    }


def test_a_servo_that_sags_keeps_its_units(cli, data, folder):
    logs = sorted((data / "robots/servo").glob("*.json"))[:3]
    _, found, _ = cli("init", folder / "pole.xml", *logs, "--out", folder / "new", "--json")
    assert found["measurements"]["joint.hinge.position"] == "position"
    assert "scale" not in found["commands"]["joint.hinge.target"]


def test_a_flight_logs_fast_sensors_are_chosen(cli, data, tmp_path):
    (tmp_path / "b.xml").write_text(
        '<mujoco><worldbody><body name="b"><freejoint/><geom size="1"/></body></worldbody></mujoco>'
    )
    log = data / "formats/px4/bagel_sample.ulg"
    found = cli("init", tmp_path / "b.xml", log, "--out", tmp_path, "--json")[1]["measurements"]
    assert {name: entry["columns"][0].partition("/")[0] for name, entry in found.items()} == {
        "body.b.gyro": "sensor_combined",
        "body.b.accelerometer": "vehicle_acceleration",
        "body.b.orientation": "vehicle_attitude",
        "body.b.position": "vehicle_local_position",
        "body.b.velocity": "vehicle_local_position",
    }


@pytest.mark.parametrize(
    ("joints", "columns", "role"),
    [
        (["pan", "lift"], ["pan Present", "lift Present"], "position"),
        (["pan", "lift"], ["pan_deg", "lift_deg"], "position"),
        (["pan", "lift"], ["pan_deg_s", "lift_rpm"], "velocity"),
        (["pan", "lift"], ["pan_cmd_Nm", "lift_cmd_Nm"], "torque"),
        (["left_wheel", "right_wheel"], ["encL", "encR"], "position"),
        (["wheel_l", "wheel_r"], ["u_left", "u_right"], "torque"),
        (["hip_left", "hip_right", "knee_left"], ["l_hip_vel", "r_hip_vel", "knee_v"], "velocity"),
    ],
)
def test_everyday_names_are_understood(joints, columns, role):
    found = joint_columns(joints, reversed(columns))
    assert [found[joint][role].columns[0] for joint in joints] == columns


def test_a_headers_unit_tells_the_quantity_and_a_stray_word_names_no_joint():
    stated = {"hip_roll cmd": "Nm", "knee out": "rpm"}
    found = joint_columns(["hip_roll", "knee"], [*stated, "roll_rate"], stated)
    assert {joint: list(roles) for joint, roles in found.items()} == {
        "hip_roll": ["torque"],
        "knee": ["velocity"],
    }


BALANCER = """<mujoco><worldbody><body name="base">{}<geom size=".1"/>
<body><joint name="left_wheel" axis="0 1 0"/><geom size=".04"/></body>
<body><joint name="right_wheel" axis="0 1 0"/><geom size=".04"/></body>
</body></worldbody></mujoco>"""


def balancer(cli, folder, joint, more):
    """Drafts a project for a base that rocks by 10°, with its wheels' counts and `more` columns."""
    time = np.arange(300) / 100
    rock, rate, still = 10 * np.sin(5 * time), 50 * np.cos(5 * time), 0 * time
    columns = {"time": time, "roll": still, "pitch": rock, "yaw": still}
    columns |= {"gx": still, "gy": rate, "gz": still}
    columns |= {"encL": np.round(900 * np.sin(time * 4)), "encR": np.round(900 * np.sin(time * 3))}
    columns |= dict.fromkeys(more, time)
    table, header = np.column_stack(list(columns.values())), ",".join(columns)
    np.savetxt(folder / "log.csv", table, delimiter=",", header=header, comments="")
    (folder / "b.xml").write_text(BALANCER.format(joint))
    return cli("init", folder / "b.xml", folder / "log.csv", "--out", folder, "--json")[1]


def test_a_free_base_gets_the_imu_and_the_wheels_their_counts(cli, tmp_path):
    found = balancer(cli, tmp_path, "<freejoint/>", ())
    assert found["measurements"]["joint.right_wheel.position"]["column"] == "encR"
    assert any('"encR" holds only whole numbers' in note for note in found["notes"])
    logs = rg.load(tmp_path).logs.fit
    assert samples(logs, "body.base.gyro[y]").max() == pytest.approx(np.radians(50))
    half = samples(logs, "body.base.orientation[y]").max()
    assert half == pytest.approx(np.sin(np.radians(5)), rel=1e-3)


def test_a_fixed_base_that_moves_in_the_log_is_pointed_out(cli, tmp_path):
    found = balancer(cli, tmp_path, "", ("px", "py", "pz"))
    assert any("base is fixed" in note for note in found["notes"])
    with (tmp_path / "realgap.toml").open("a") as file:
        file.write('"body.base.position" = ["px", "py", "pz"]')
    status, found, _ = cli("check", tmp_path, "--json")
    assert status == 1
    assert any("fixes base to the world" in f["message"] for f in found["findings"])


def test_shuffled_columns_are_never_given_out_twice_and_rivals_are_shown_as_one(cli, tmp_path):
    time, joints = np.arange(400) / 50, ("pan", "lift", "flex")
    bodies = "".join(f'<body><joint name="{j}"/><geom size=".1"/></body>' for j in joints)
    (tmp_path / "m.xml").write_text(f"<mujoco><worldbody>{bodies}</worldbody></mujoco>")
    goals = [np.sin(pitch * time) for pitch in (2, 3.3, 5)]
    seen = [np.sin(pitch * (time - 0.09)) for pitch in (3.3, 2, 5)]
    header = ",".join(["time", *(f"{j}_{role}" for role in ("goal", "pos") for j in joints)])
    table = np.column_stack([time, *goals, *seen])
    np.savetxt(tmp_path / "log.csv", table, delimiter=",", header=header, comments="")
    found = cli("init", tmp_path / "m.xml", tmp_path / "log.csv", "--out", tmp_path, "--json")[1]
    assert len(set(found["measurements"].values())) == 3
    loop = found["commands"]["joint.flex.target"]
    assert loop["kd"] / loop["kp"] == pytest.approx(0.03, rel=0.15)  # a third of its lag
    shown = cli("check", tmp_path)[1]
    assert shown.count("error: order") == 1
    assert "Or else, for the order of" in shown
    assert "found 1 error" in shown


def test_columns_that_name_no_joint_are_matched_by_elimination(cli, tmp_path, wheel, simulate):
    (stretch,) = simulate(wheel, {}, size=0.1, count=1)[0].stretches
    series = [*stretch.commands.values(), *stretch.measurements.values()]
    rows = np.column_stack([series[0].time, *(own.values for own in series)])
    header = "time,torque_cmd,pend_angle,pend_rate,wheel_speed"
    np.savetxt(tmp_path / "log.csv", rows, delimiter=",", header=header, comments="")
    (model := tmp_path / "wheel.xml").write_text(wheel.model.xml)
    found = cli("init", model, tmp_path / "log.csv", "--out", tmp_path, "--json")[1]
    names = [*wheel.command_names, *wheel.measurements]
    expected = dict(zip(names, header.split(",")[1:], strict=True))
    assert found["commands"] | found["measurements"] == expected


def test_a_unit_of_length_in_a_name_tells_a_position_or_a_speed():
    found = joint_columns(["z_axis", "arm"], ["Z_cmd_mm", "Z_act_mm", "Z_mm_s"])["z_axis"]
    assert {role: guess.columns[0] for role, guess in found.items()} == {
        "target": "Z_cmd_mm",
        "position": "Z_act_mm",
        "velocity": "Z_mm_s",
    }


def test_a_pose_comes_whole_from_one_topic():
    turns = [f"{stem}orientation.{a}" for stem in ("/imu/", "/odom/pose.") for a in "xyzw"]
    places = [f"/odom/pose.position.{axis}" for axis in "xyz"]
    assert body_vectors(turns)["orientation"].columns[0] == "/imu/orientation.w"
    assert body_vectors(turns + places)["orientation"].columns[0] == "/odom/pose.orientation.w"
