"""The manual's commands and code, run as written."""

import re
import runpy
import shlex
import shutil
import sys
import tomllib
import types
from pathlib import Path

import numpy as np
import pytest

import realgap as rg
from realgap.logs.readers import formats

DOCS = Path(__file__).parent.parent / "docs"
URDF = """<robot name="pole"><link name="pole">
<inertial><origin xyz="0 0 -0.25"/><mass value="0.5"/>
<inertia ixx="0.01" iyy="0.01" izz="0.0001" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="hinge" type="continuous"><parent link="world"/><child link="pole"/><axis xyz="0 1 0"/>
</joint></robot>"""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.fixture
def shell(cli, capsys, monkeypatch):
    """Runs a block of commands, each of which must succeed. Gives all that they print."""

    def run(block):
        printed = ""
        for line in block.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if program == "python":
                monkeypatch.setattr(sys, "argv", arguments)
                with pytest.raises(SystemExit) as ending:
                    runpy.run_path(arguments[0], run_name="__main__")
                status, (out, err) = ending.value.code, capsys.readouterr()
            else:
                status, out, err = cli(*arguments)
            assert status == 0, line + out + err
            printed += out
        return printed

    return run


def test_the_tour(data, tmp_path, monkeypatch, shell):
    monkeypatch.chdir(tmp_path)
    shutil.copy(data / "robots/double-pendulum/pendulum.urdf", ".")
    shutil.copytree(data / "robots/double-pendulum/excitation", "logs")
    (drafting, *stages), (mapping, task) = blocks("tour.md", "sh"), blocks("tour.md", "toml")

    shell(drafting)
    drafted, shown = tomllib.loads(Path("realgap.toml").read_text()), tomllib.loads(mapping)
    del shown["logs"]["holdout"]
    assert drafted == shown

    Path("realgap.toml").write_text(mapping + task)
    printed = " ".join(shell("".join(stages)).split())
    quotes = re.findall(r"^> (.*)", (DOCS / "tour.md").read_text(), re.MULTILINE)
    assert [quote in printed for quote in quotes] == [True, True]
    assert re.search(r"cannot tell body.Link1.mass, .*body.Link2.mass", printed)
    assert int(re.search(r"(\d+) of 100", printed)[1]) >= 85
    assert Path("out/policy.onnx").is_file()


def test_your_own_robot(recorded, tmp_path, monkeypatch, shell):
    monkeypatch.chdir(tmp_path)
    Path("robot.urdf").write_text(URDF)
    Path("logs").mkdir()
    for run in (1, 2):
        rows = np.loadtxt(recorded / f"logs/fit-{run}.csv", delimiter=",", skiprows=1)
        rows[:, 2] = np.degrees(rows[:, 2])
        header = "time,tau,angle,speed,simulated"
        np.savetxt(f"logs/run-{run}.csv", rows, delimiter=",", header=header, comments="")
    printed = shell("".join(blocks("how-to/own-robot.md", "sh")))
    assert "The twin is better than the model" in printed
    for line in blocks("how-to/own-robot.md", "toml")[0].splitlines():
        assert line.partition("  #")[0] in Path("realgap.toml").read_text()


def test_the_python_page(folder, edit, monkeypatch):
    edit("fit-*.csv", "fit-1.csv")
    monkeypatch.chdir(folder)
    names = {}
    exec("\n".join(blocks("reference/python.md", "python")), names)
    assert names["angles"].shape == (100, 200)
    assert Path("out/policy.onnx").is_file()


@pytest.fixture
def extended(folder, edit, monkeypatch):
    """The pole's project with one log and no task, beside the files of the architecture page."""
    edit("fit-*.csv", "fit-1.csv")
    monkeypatch.chdir(folder)
    for code in blocks("architecture.md", "python"):
        if name := re.match(r"# (\w+\.py)", code):
            Path(name[1]).write_text(code)
    return Path("realgap.toml").read_text().partition("[task]")[0]


def test_an_added_effect_acts_and_is_fitted(extended, cli):
    cable, ripple, _ = blocks("architecture.md", "toml")
    Path("realgap.toml").write_text(cable + extended + ripple)
    worlds = rg.Worlds(rg.load().robot, {"joint.hinge.cable": np.array([0.2])})
    worlds.reset()
    speed = worlds.advance({}, 1).true["joint.hinge.velocity"]
    assert speed == pytest.approx(0.2 / (0.01 + 0.5 * 0.25**2) * worlds.timestep)

    status, result, _ = cli("fit", "--explain", "--json")
    assert status == 0
    assert abs(result["parameters"]["joint.hinge.cable"]["value"]) < 0.01  # the stand-in has none
    assert "ripple" in str(result["explanation"]["rejected"]).lower()


def test_an_added_task_is_judged(extended, fitted_pole, shell):
    short = "[stress]\ntrials = 40\nrarest = 1\nmargins = []\n"
    Path("realgap.toml").write_text(extended + blocks("architecture.md", "toml")[2] + short)
    fitted_pole.save("out")
    assert "40 of 40" in shell(blocks("architecture.md", "sh")[0])


def test_an_added_reader_gives_what_the_csv_does(extended, monkeypatch):
    project = rg.load()
    expected = rg.compare(project.robot, project.logs.fit).overall["joint.hinge.position"]
    rows = np.loadtxt("logs/fit-1.csv", delimiter=",", skiprows=1)
    rows[:, :3].astype("<f8").tofile("run.packed")

    module = types.SimpleNamespace(**runpy.run_path("packed.py"))
    entry = eval(blocks("architecture.md", "python")[-1], {"Format": formats.Format})
    monkeypatch.setitem(sys.modules, "realgap.logs.readers.packed", module)
    monkeypatch.setattr(formats, "FORMATS", (*formats.FORMATS, entry))
    Path("realgap.toml").write_text(
        'model = "pole.xml"\n[logs]\nfit = "run.packed"\n'
        '[commands]\n"joint.hinge.torque" = "torque"\n'
        '[measurements]\n"joint.hinge.position" = "angle"\n'
    )
    project = rg.load()
    by_hand = runpy.run_path("packed_logs.py")["read_packed"](Path("run.packed"))
    gaps = [rg.compare(project.robot, [log]).overall for log in (*project.logs.fit, by_hand)]
    assert gaps[0] == pytest.approx(gaps[1])
    assert gaps[0]["joint.hinge.position"] == pytest.approx(expected, rel=0.1)

    Path("run.packed").write_bytes(Path("run.packed").read_bytes()[:-3])
    with pytest.raises(rg.InputError, match=r"run\.packed: it is cut short"):
        rg.logs.read_recording(Path("run.packed"))
