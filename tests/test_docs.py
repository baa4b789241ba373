"""The manual's commands and code, run as written."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
URDF = """<robot name="pole"><link name="pole">
<inertial><origin xyz="0 0 -0.25"/><mass value="0.5"/>
<inertia ixx="0.01" iyy="0.01" izz="0.0001" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="hinge" type="continuous"><parent link="world"/><child link="pole"/><axis xyz="0 1 0"/>
</joint></robot>"""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_your_own_robot(recorded, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    Path("robot.urdf").write_text(URDF)
    Path("logs").mkdir()
    for run in (1, 2):
        rows = np.loadtxt(recorded / f"logs/fit-{run}.csv", delimiter=",", skiprows=1)
        rows[:, 2] = np.degrees(rows[:, 2])
        header = "time,tau,angle,speed,simulated"
        np.savetxt(f"logs/run-{run}.csv", rows, delimiter=",", header=header, comments="")
    for line in "".join(blocks("how-to/own-robot.md", "sh")).splitlines():
        status, out, err = cli(*shlex.split(line)[1:])
        assert status == 0, line + err
    assert "The twin is better than the model" in out
    for line in blocks("how-to/own-robot.md", "toml")[0].splitlines():
        assert line.partition("  #")[0] in Path("realgap.toml").read_text()


def test_the_python_page(folder, edit, monkeypatch, capsys):
    edit("fit-*.csv", "fit-1.csv")
    monkeypatch.chdir(folder)
    names = {"__name__": "realgap"}
    exec("\n".join(blocks("reference/python.md", "python")), names)
    exec("\n".join(blocks("architecture.md", "python")), names)
    assert names["angles"].shape == (100, 200)
    assert "100 % (400 of 400" in capsys.readouterr().out


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
