"""Install the last commit outside the checkout, in each way, and use it.

    REALGAP_DATA=... uv run python benchmarks/installs.py [demo] [extras] [oldest] [--python 3.13]

`demo` runs the demo from a wheel and from a git URL. `extras` takes each extra alone: its first
command must be refused in the base install, the line in that refusal is run, and then all its
commands must work. Last, `all` is installed, and every module imported. Warnings are errors.
`oldest` runs the demo and those commands on the oldest releases that pyproject.toml allows.
"""

import argparse
import itertools
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import data, output

ROOT = Path(__file__).resolve().parent.parent
TRIED = "--ideal --trials 20 --policy still:still"
USES = {
    "xacro": ["inspect arm.xacro"],
    "gym": ["python stepping.py"],
    "pybullet": [f"stress {TRIED} --engine pybullet"],
    "learn": ["train ppo.toml --ideal", "export ppo.toml --ideal"],
    "gpu": ["train ppo.toml --ideal --device warp-cpu"],
    "ray": [f"stress {TRIED} --ray local"],
    "logs": [
        "init {data}/formats/turtlebot3 --out turtlebot",
        "inspect {data}/formats/px4/bagel_sample.ulg",
        "inspect {data}/formats/lerobot/other_frames.parquet",
    ],
    "people": [
        "people learn {data}/people/street/zara01/obsmat.txt --part 0-20",
        "people simulate people --seconds 10 --episodes 1",
    ],
    "sites": [
        "site build {data}/sites/terrain/samp11-utm-ground.pcd --unit m",
        "inspect {data}/sites/pump/pumpAVisualReferenceImage.e57",
        "inspect {data}/sites/stadium/autzen_trim.laz",
        "inspect {data}/sites/city/52397519_bldg_6697_op.gml",
    ],
    "vision": ["vision synth --pictures 1", "vision calibrate {data}/vision/checkerboard"],
}
PROJECT = """model = "arm.xml"
commands = { "joint.a.torque" = "u" }
measurements = { "joint.a.position" = "q", "joint.a.velocity" = "v" }
task = { name = "balance", seconds = 0.5, pose = { "joint.a.position" = 0 }, limit = 1 }
stress = { rarest = 1, margins = ["joint.a.damping"] }
"""
FILES = {
    "arm.xml": '<mujoco><worldbody><body name="b"><joint name="a"/><geom size=".1"/></body>'
    "</worldbody></mujoco>",
    "arm.xacro": '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">'
    '<xacro:property name="n" value="b"/><link name="${n}"/></robot>',
    "realgap.toml": PROJECT,
    "ppo.toml": PROJECT + 'train = { method = "ppo", steps = 4096 }',
    "still.py": "def still(measured): return {}",
    "stepping.py": """import sys, realgap as rg
project = rg.load()
try:
    environment = rg.deployment.Environment(project.task, project.robot)
except rg.InputError as error:
    print(error, file=sys.stderr)
    sys.exit(2)
environment.reset(seed=0)
environment.step(environment.action_space.sample())""",
    "modules.py": """import importlib, pkgutil, realgap
for module in pkgutil.walk_packages(realgap.__path__, "realgap."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)""",
}
Results = Iterator[tuple[str, str]]  # what was tried, and how it went


class Install:
    """One environment, and a folder to work in."""

    def __init__(self, folder: Path, python: str) -> None:
        self.bin, self.work = folder / "environment/bin", folder / "work"
        self.variables = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
        self.variables["PYTHONPYCACHEPREFIX"] = str(folder / "cache")  # outlives each package
        self.warnings = "error"
        output("uv", "venv", "--python", python, self.bin.parent)
        self.version = output(self.bin / "python", "--version").strip()

    def only(self, requirement: str) -> None:
        output("uv", "pip", "install", "--python", self.bin / "python", "--exact", requirement)
        shutil.rmtree(self.work, ignore_errors=True)
        self.work.mkdir()
        for name, text in FILES.items():
            (self.work / name).write_text(text)

    def run(self, line: str) -> subprocess.CompletedProcess[str]:
        words = [word.format(data=data()) if "{" in word else word for word in line.split()]
        command = [self.bin / "python", "-W", self.warnings]
        command += words[1:] if words[0] == "python" else [self.bin / "realgap", *words]
        return subprocess.run(
            command, cwd=self.work, env=self.variables, capture_output=True, text=True
        )

    def fault(self, *lines: str) -> str:
        """The end of what the first of these to fail printed; nothing if all work."""
        failed = ((line, done) for line in lines if (done := self.run(line)).returncode)
        return next((f"FAILED: {line}\n{done.stderr[-1500:]}" for line, done in failed), "")


def demo(install: Install, origins: dict[str, str]) -> Results:
    for name, url in origins.items():
        install.only(f"realgap @ {url}")
        done = install.run("demo --json")
        if done.returncode or not (install.work / "realgap-demo/report.html").is_file():
            yield f"demo, from a {name}", f"FAILED: {done.stderr[-1500:]}"
        else:
            yield f"demo, from a {name}", f"works: {json.loads(done.stdout)['success']}"


def extras(install: Install, origins: dict[str, str], names: list[str]) -> Results:
    for extra, (name, url) in zip(names, itertools.cycle(origins.items())):
        if extra == "all":
            install.only(f"realgap[all] @ {url}")
            yield f"all, from a {name}", install.fault("python modules.py") or "works"
            continue
        install.only(f"realgap @ {url}")
        refusal = install.run(USES[extra][0])
        if refusal.returncode != 2 or f'the extra "{extra}"' not in refusal.stderr:
            yield extra, f"FAILED: the base install says {refusal.stderr[-1500:]}"
            continue
        output(*shlex.split(refusal.stderr.splitlines()[-1]))
        yield f"{extra}, from a {name}", install.fault(*USES[extra]) or "works"


def oldest(install: Install, clone: Path, wheel: str) -> Results:
    install.only(f"realgap @ {wheel}")
    pip = ("uv", "pip", "install", "--python", install.bin / "python", "--upgrade")
    output(*pip, "--resolution", "lowest-direct", "--all-extras", "-r", clone / "pyproject.toml")
    install.warnings = "default"  # old releases warn about each other
    for name, lines in {"demo": ["demo"], **USES}.items():
        yield f"{name}, on the oldest releases", install.fault(*lines) or "works"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", help="demo, extras, oldest, or the names of extras")
    parser.add_argument("--python", nargs="+", default=["3.11", "3.13"])
    options = parser.parse_args()
    parts = options.parts or ["demo", "extras", "oldest"]
    if unknown := set(parts) - {"demo", "extras", "oldest", "all", *USES}:
        parser.error(f"there is no part or extra {min(unknown)}")
    names = [name for name in (*USES, "all") if name in parts or "extras" in parts]
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch) / "clone"
        output("git", "clone", ROOT, clone)
        output("uv", "build", "--out-dir", scratch, clone)  # the wheel is made of the sdist
        (wheel,) = Path(scratch).glob("*.whl")
        origins = {"wheel": wheel.as_uri(), "git URL": f"git+{clone.as_uri()}"}
        for number, python in enumerate(options.python):
            install = Install(Path(scratch) / str(number), python)
            demos = demo(install, origins) if "demo" in parts else ()
            is_due = "oldest" in parts and not number  # they have no wheels for newer Pythons
            old = oldest(install, clone, origins["wheel"]) if is_due else ()
            for what, result in itertools.chain(demos, extras(install, origins, names), old):
                print(f"{install.version}, {what}: {result}", flush=True)
                failed |= result.startswith("FAILED")
    sys.exit(failed)


if __name__ == "__main__":
    main()
