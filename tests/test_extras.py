"""What needs an extra says so, with a line that installs it."""

import json
import re
import shlex
import subprocess
import sys

import pytest

from realgap import extras

BASE_INSTALL = """
import contextlib, io, json, sys
import realgap
from realgap.cli import main

sys.modules.update({name: None for names in realgap.extras.MODULES.values() for name in names})
said = {}
for line in sys.argv[1:]:
    with contextlib.redirect_stderr(io.StringIO()) as err, contextlib.redirect_stdout(err):
        said[line] = main(line.split()), err.getvalue()
for package in (realgap, *(getattr(realgap, name) for name in realgap._HOMES)):
    for name in getattr(package, "__all__", ()):
        try:
            getattr(package, name)
        except realgap.InputError as error:
            said[f"{package.__name__}.{name}"] = 2, str(error)
print(json.dumps(said))
"""
FILES = {
    **dict.fromkeys(("a.parquet", "a.h5", "a.xlsx", "a.bag", "a.mcap", "a.ulg"), "logs"),
    **dict.fromkeys(("a.e57", "a.laz", "a.pcd", "a.ply", "a.gml"), "sites"),
    "a.xacro": "xacro",
}
COMMANDS = {
    **{f"inspect {name}": extra for name, extra in FILES.items()},
    "people learn a.csv": "people",
    "people simulate a": "people",
    "site build a.ply": "sites",
    "site scan a": "sites",
    "vision synth": "vision",
    "vision locate a a.png": "vision",
    "stress locator": "vision",
    "watch a.png a.png": "vision",
    "trials . a.xlsx": "logs",
    "fit --boxes": "learn",
    "run ppo.toml": "learn",
    "train ppo.toml --ideal": "learn",
    "stress lidar.toml --ideal --policy still:still": "sites",
    "stress camera.toml --ideal --policy still:still": "vision",
    "stress --ideal --policy still:still --engine pybullet": "pybullet",
    "fit --ray local": "ray",
    "train --ideal --device gpu": "gpu",
    "run --device warp-cpu": "gpu",
    "demo quadruped": "learn",
    "demo navigate": "learn,sites",
    "demo hotel": "learn,people,sites",
    "demo see": "vision",
}
NAMES = {"deployment": "gym", "people": "people", "sites": "sites", "vision": "vision"}


def test_the_base_install_refuses_each_command_and_name_with_its_extra(folder):
    for name in (*FILES, "a.png"):
        (folder / name).write_text("x")
    (folder / "a.xacro").write_text('<robot xmlns:xacro="x"><xacro:include filename="b"/></robot>')
    (folder / "locator").mkdir()
    (folder / "locator/locator.json").write_text("{}")
    (folder / "still.py").write_text("def still(measured): return {}")
    plain = (folder / "realgap.toml").read_text().partition("[train]")[0]
    (folder / "ppo.toml").write_text(f'{plain}[train]\nmethod = "ppo"')
    for sensor in ("lidar", "camera"):
        (folder / f"{sensor}.toml").write_text(f'effects = ["{sensor}"]\n{plain}')
    command = [sys.executable, "-c", BASE_INSTALL, *COMMANDS]
    said = json.loads(subprocess.check_output(command, cwd=folder))

    named = {
        what: (status, re.findall(r'add the extra "(.*)", run:\n.* pip install ', text) or [text])
        for what, (status, text) in said.items()
    }
    assert {line: named.pop(line) for line in COMMANDS} == {
        line: (2, [extra]) for line, extra in COMMANDS.items()
    }
    assert {(name.split(".")[1], *found) for name, (_, found) in named.items()} == {
        *NAMES.items(),
        ("sensors", "sites"),
        ("sensors", "vision"),
    }
    assert not (folder / "out/twin.json").exists()


GIT = {"url": "https://example.org/realgap.git", "vcs_info": {"vcs": "git", "commit_id": "1f"}}


@pytest.mark.parametrize(
    ("installer", "origin", "wanted"),
    [
        ("pip", GIT, ["realgap[learn] @ git+https://example.org/realgap.git@1f"]),
        ("uv", {"url": "{url}"}, ["realgap[learn] @ {url}"]),
        ("uv", {"url": "{url}", "dir_info": {"editable": True}}, ["--editable", "{path}[learn]"]),
        ("pip", {"url": "{url}/deleted.whl"}, ["jax<1,>=0.10", "optax"]),
        ("pip", None, ["jax<1,>=0.10", "optax"]),
    ],
)
def test_the_line_installs_from_where_realgap_came(
    tmp_path, monkeypatch, installer, origin, wanted
):
    path = tmp_path / "my files"
    (record := path / "realgap-0.1.dist-info").mkdir(parents=True)
    needs = ["numpy", "jax<1,>=0.10; extra == 'learn'", "optax; extra == 'learn'"]
    needs.append("ray; extra == 'ray'")
    metadata = "Name: realgap\nVersion: 0.1\n" + "".join(f"Requires-Dist: {n}\n" for n in needs)
    (record / "METADATA").write_text(metadata)
    (record / "INSTALLER").write_text(f"{installer}\n")
    if origin:
        (record / "direct_url.json").write_text(json.dumps(origin).replace("{url}", path.as_uri()))
    monkeypatch.syspath_prepend(path)
    tool = {
        "pip": [sys.executable, "-m", "pip", "install"],
        "uv": ["uv", "pip", "install", "--python", sys.executable],
    }[installer]
    wanted = [word.format(url=path.as_uri(), path=path) for word in wanted]
    assert shlex.split(extras.line("learn")) == tool + wanted
