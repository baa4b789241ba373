import subprocess
import sys

import numpy as np
import pytest

import realgap as rg
from realgap.logs.log import samples

ANGLE = "joint.hinge.position"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            '"joint.hinge.position" =',
            '"joint.Hinge.position" =',
            [
                '[measurements] "joint.Hinge.position"',
                'has no joint "Hinge"',
                "Its joints are hinge",
            ],
        ),
        ('"pole.xml"', '"poles.xml"', ["poles.xml", "No such file"]),
        ('model = "pole.xml"', "", ["names no model"]),
        ('"pole.xml"', '"${NO_SUCH_VARIABLE}/pole.xml"', ["NO_SUCH_VARIABLE", "unset"]),
        ('"logs/held.csv"', '"logs/hold.csv"', ["[logs] holdout", 'mean "held.csv"']),
        ('"angle"', '"angel"', ["fit-1.csv", "angel", "angle"]),
        ('"angle"', '{ column = "angle", unit = "mm" }', ['"mm" cannot be converted to rad']),
        ('"angle"', '{ colum = "angle" }', ['mean "column"']),
        ('"angle"', "3", ["column's name"]),
        ("[commands]", "[comands]", ['mean "commands"']),
        ("[commands]", "[commands", ["not valid TOML", "line"]),
        ("[commands]", '[fit]\n"joint.*.dampin" = 1\n[commands]', ["[fit]", 'mean "damping"']),
        (
            "[commands]",
            '[randomize]\n"body.pole.mass" = -1\n[commands]',
            ["[randomize]", "cannot be below"],
        ),
        ("[logs]", '[logs]\nexclude = { "other.csv" = [[1, 2]] }', ["other.csv", "not among"]),
        ("[logs]", '[logs]\nexclude = { "held.csv" = [[2, 1]] }', ["exclude", "from below its to"]),
        ('name = "balance"', 'name = "balanse"', ["[task]", 'mean "balance"']),
        ('name = "balance"', 'name = "nowhere:Task"', ['cannot import "nowhere"']),
        ("limit = 2", "limt = 2", ["[task]", 'mean "limit"']),
        ("rate = 100", 'rate = "fast"', ["[task]", "rate", "wrong type"]),
        ("rate = 100", "rate = 0", ["[task]", "positive"]),
        ("rate = 100", "rate = .5", ["not valid TOML", "rate = .5"]),
        ("limit = 2", "limit = [1, 2]", ["a number, or a table with a number for each name"]),
        ("[logs]", "[logs]\neffects = []", ["above the first table"]),
        ("[logs]", "[logs]\nexclude = { held.csv = [[1, 2]] }", ['in quotes: "held.csv"']),
        ("[logs]", '[logs]\nexclude = { "held.csv" = [[-1, 9]] }', ["nothing of", "0 to 4 s"]),
        ('"angle"', "{ columns = { angle = 0 } }", ["cannot all be 0"]),
        ('torque" = "tau"', 'target_velocity" = { column = "tau", kp = 1, kd = 1 }', ["no kp"]),
        ("kept = 6", "kept = 60", ["[train]", "kept"]),
        ('model = "pole.xml"', 'version = 2\nmodel = "pole.xml"', ["newer"]),
    ],
)
def test_bad_input_names_the_file_the_place_and_the_cause(folder, edit, cli, old, new, said):
    edit(old, new)
    status, out, err = cli("compare", folder, "--json")
    assert (status, out) == (2, "")
    assert "realgap.toml" in err
    for part in said:
        assert part in err


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"joint.hinge.position" =', "joint.hinge.position ="),
        ('["logs/held.csv"]', '"logs/held.csv"'),
        ('"logs/fit-*.csv"', "'logs\\fit-*.csv'"),
        ('"logs/fit-*.csv"', '"logs/fit-*.csv", "logs/../logs/fit-1.csv"'),
        ('"logs/fit-*.csv"', '"logs/*.csv"'),
        ('"angle"', '"Angle"'),
        ("\nmodel", "\ufeff\r\nmodel"),
    ],
)
def test_a_project_typed_another_way_means_the_same(recorded, folder, edit, old, new):
    edit(old, new)
    assert [log.fingerprint for log in rg.load(folder).logs.all] == [
        log.fingerprint for log in rg.load(recorded).logs.all
    ]


def test_paths_follow_the_file_and_variables_expand(folder, edit, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WHERE", "project/logs")
    edit('"logs/held.csv"', '"${WHERE}/held.csv"')
    edit("[logs]", '[logs]\nexclude = { "logs/fit-2.csv" = [[1.0, 2.5]] }')
    logs = rg.load("project/realgap.toml").logs
    assert [log.seconds for log in logs.all] == pytest.approx([4, 2.5, 4, 4])


def test_a_users_own_task_is_found_beside_the_project(folder, edit, cli):
    (folder / "mine.py").write_text(
        "import dataclasses, realgap\nprint('hello')\n"
        "@dataclasses.dataclass(frozen=True, kw_only=True)\n"
        "class Lift(realgap.Task):\n    height: float = 0.0\n"
        f"    def reward(self, state, commands): return 9 - abs(state['{ANGLE}'] - self.height)\n"
        f"    def achieved(self, state): return abs(state['{ANGLE}'] - self.height) < 0.15\n"
    )
    edit('name = "balance"', 'name = "mine:Lift"')
    edit('pose = { "joint.hinge.position" = 3.1416 }', "height = 0.4")
    edit("rarest = 1", "rarest = 1\nmargins = []")
    assert cli("train", folder, "--ideal", "--json")[0] == 0
    assert cli("stress", folder, "--ideal", "--json", "--trials", 20)[1]["success"]["share"] == 1


def test_gains_come_from_the_logs_header_and_columns(folder, edit):
    for path in (folder / "logs").iterdir():
        path.write_text("# stiffness = 7\n" + path.read_text())
    edit(
        '"joint.hinge.torque" = "tau"',
        '"joint.hinge.target" = { column = "tau", kp = "stiffness", kd = 0.1, enable = '
        '"simulated" }',
    )
    project = rg.load(folder)
    assert (project.robot.commands[0].kp, project.robot.commands[0].kd) == (7, 0.1)
    assert set(samples(project.logs.fit, "joint.hinge.target.enable")) == {1}


def test_a_vectors_order_and_frame_are_honoured(tmp_path):
    (tmp_path / "b.xml").write_text(
        '<mujoco><worldbody><body name="b"><freejoint/><geom size="1"/></body></worldbody></mujoco>'
    )
    half = np.sqrt(0.5)  # a quarter turn about z; the sign flips midway
    rows = [
        f"{t / 10},0,0,{s * half},{s * half},1,0,0" for t in range(20) for s in [1 - 2 * (t > 9)]
    ]
    (tmp_path / "log.csv").write_text("\n".join(["time,a,b,c,d,x,y,z", *rows]))
    text = """model = "b.xml"\n[logs]\nfit = ["log.csv"]\n[measurements]
    "body.b.orientation" = { columns = ["a", "b", "c", "d"], order = "xyzw" }
    "body.b.gyro" = { columns = ["x", "y", "z"], frame = "world" }"""
    (tmp_path / "realgap.toml").write_text(text)
    logs = rg.load(tmp_path).logs.fit
    assert samples(logs, "body.b.orientation[w]") == pytest.approx(half)
    assert samples(logs, "body.b.gyro[y]") == pytest.approx(-1)
    (tmp_path / "realgap.toml").write_text(text.replace(', order = "xyzw"', ""))
    with pytest.raises(rg.InputError, match="in which order"):
        rg.load(tmp_path)


def test_roll_pitch_and_yaw_mean_what_they_do_in_a_urdf(tmp_path):
    link = '<inertial><mass value="1"/></inertial>'
    urdf = f"""<robot name="r"><link name="world"/><link name="b">{link}</link>
    <joint name="j" type="floating"><parent link="world"/><child link="b"/>
    <origin rpy="0.3 -0.5 2"/></joint></robot>"""
    (tmp_path / "b.urdf").write_text(urdf)
    rows = [f"{t / 10},{','.join(map(str, np.degrees([0.3, -0.5, 2])))}" for t in range(20)]
    (tmp_path / "log.csv").write_text("\n".join(["time,r,p,y", *rows]))
    text = """model = "b.urdf"\n[logs]\nfit = ["log.csv"]\n[measurements]
    "body.b.orientation" = { columns = ["r", "p", "y"], order = "rpy", unit = "deg" }"""
    (tmp_path / "realgap.toml").write_text(text)
    project = rg.load(tmp_path)
    found = [samples(project.logs.fit, f"body.b.orientation[{part}]")[0] for part in "wxyz"]
    assert found == pytest.approx(project.robot.model.compiled.body("b").quat, abs=1e-5)
    (tmp_path / "realgap.toml").write_text(text.replace(', unit = "deg"', ""))
    with pytest.raises(rg.InputError, match='unit = "deg" or "rad"'):
        rg.load(tmp_path)


def test_a_logged_gain_is_scaled_from_a_firmwares_units(folder, edit):
    loop = '{ column = "tau", kp = { column = "simulated", scale = 0.25 } }'
    edit('"joint.hinge.torque" = "tau"', f'"joint.hinge.target" = {loop}')
    assert rg.load(folder).robot.commands[0].kp == 0.25


def test_an_exclusion_that_misses_its_log_is_warned_of(folder, edit, cli):
    edit("[logs]", '[logs]\nexclude = { "held.csv" = [[1700000000, 1700000009]] }')
    assert "1700000009 s lies outside" in cli("compare", folder)[2]


def test_a_project_that_maps_nothing_says_so(folder, cli):
    (folder / "realgap.toml").write_text('model = "pole.xml"\n[logs]\nfit = "logs/held.csv"')
    status, _, err = cli("compare", folder)
    assert status == 2
    assert "[measurements] are empty" in err


@pytest.mark.parametrize(
    ("method", "said"),
    [
        ("pass", "needs a method reward"),
        ("def reward(self, state, commands): return state['x']", "line 3, in reward: KeyError"),
        ("def reward(self, state, commands): return state['hinge']", "are joint.hinge.position"),
        ("def __post_init__(self): 1 / 0", "line 3, in __post_init__: ZeroDivisionError"),
        ("def reward(self, state): return 1", "must take (self, state, commands)"),
        ("def reward(self, state, commands): pass", "Own.reward must give a float"),
        ("def reward(self, state, commands): return float('nan')", "Own.reward gave NaN"),
        ("def failed(self, state): return 2", "Own.failed must give a bool"),
        ("def observe(self, measured, previous): return {}", "Own.observe must return a dict"),
    ],
)
def test_a_fault_in_a_users_task_is_explained(folder, edit, cli, method, said):
    (folder / "own.py").write_text(f"import realgap\nclass Own(realgap.Task):\n    {method}\n")
    edit('name = "balance"', 'name = "own.py:Own"')
    edit('pose = { "joint.hinge.position" = 3.1416 }', "")
    status, _, err = cli("train", folder, "--ideal")
    assert status == 2
    assert said in err


def test_a_reader_that_leaves_early_gets_no_traceback(recorded):
    command = [sys.executable, "-m", "realgap", "inspect", str(recorded / "pole.xml")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_the_fit_table_and_the_window_travel_with_the_robot_and_the_logs(folder, edit):
    edit("[logs]", '[fit]\n"joint.hinge.friction" = 0.04\n[logs]\nwindow = 0.3')
    edit("fit-*.csv", "fit-1.csv")
    project = rg.load(folder)
    twin = rg.fit(project.robot, project.logs)
    friction = twin.parameters["joint.hinge.friction"]
    assert (friction.value, friction.held, twin.validation.seconds) == (0.04, True, 0.3)
