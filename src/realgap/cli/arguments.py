"""The command line's grammar. It imports nothing heavy, so that help is quick."""

import argparse
import functools
from pathlib import Path
from typing import Any

from realgap.cli.people_arguments import people_commands
from realgap.cli.shared_arguments import share, whole
from realgap.cli.site_arguments import scan_options, site_commands
from realgap.cli.vision_arguments import vision_commands

_WITH_PROJECT = {
    "run": "the whole loop, through to report.html",
    "record": "write logs from the project's simulated stand-in",
    "check": "look for mistakes in the model and in how the logs are mapped",
    "compare": "measure the gap between the model and the logs",
    "fit": "fit a twin: twin.xml and twin.json",
    "excite": "design commands for the next experiment: excite.csv and excite.png",
    "train": "train a policy across the twin's spread",
    "stress": "find a policy's success rate, failures and margins, or a locator's",
    "export": "write policy.onnx with its runner, and the twin for other trainers",
    "diagnose": "explain a run that failed on the robot, and store it as a scenario",
    "repair": "refit to a few real attempts, and train on from the old policy",
    "trials": "record real attempts, and set their success beside the predicted one",
    "watch": "say whether new logs still match the twin, or photos their reference",
    "twins": "list, compare, annotate and restore the twin's versions",
    "fleet": "fit several units of one design, and a spread for one not yet seen",
    "cycles": "score logged work cycles, and compare two operators",
}
_ON_DEVICE = ("demo", "run", "train", "stress", "repair")
_ON_RAY = (
    *("demo", "run", "fit", "train", "stress", "repair", "fleet"),
    *("vision synth", "vision train", "vision adapt"),
)
_GROUPS = {
    "site": ("build a place from scans, and keep it true", site_commands),
    "vision": ("make synthetic pictures, and locate an object in photos", vision_commands),
    "people": ("learn how people use a place, and simulate them", people_commands),
}


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="realgap",
        description="Measure the gap between a robot and its simulation, and close it.",
        epilog="Exit status: 0 fine, 1 a check failed, 2 bad input.",
        allow_abbrev=False,  # else each new flag could break a script that shortens an old one
    )
    top.add_argument("--version", action="store_true", help="print the version")
    choices = top.add_subparsers(dest="command", metavar="COMMAND")

    def add(name: str, purpose: str, out: str, among: Any = choices) -> argparse.ArgumentParser:
        described = f"{purpose[0].upper()}{purpose[1:]}."
        command = among.add_parser(name, help=purpose, description=described, allow_abbrev=False)
        command.add_argument(
            "--out", type=Path, metavar="DIR", help=f"for results (default: {out})"
        )
        command.add_argument("--seed", type=whole, default=0, metavar="N", help="(default: 0)")
        command.add_argument("--json", action="store_true", help="print one JSON document")
        if command.prog.removeprefix("realgap ") in _ON_RAY:
            command.add_argument(
                "--ray", metavar="ADDRESS", help="work on a Ray cluster: HOST:PORT, auto or local"
            )
        if command.prog.removeprefix("realgap ") in _ON_DEVICE:
            command.add_argument(
                "--device", default="cpu", metavar="NAME",
                help="for training and stress tests: cpu (default), gpu, cuda:N or warp-cpu",
            )  # fmt: skip
        return command

    demo = add("demo", "the whole loop on a bundled example", "realgap-demo")
    demo.add_argument(
        "name",
        nargs="?",
        default="pendulum",
        help="pendulum, quadruped, grasp, see, peg, quadcopter, excavator, navigate, hotel, "
        "randomization or repair",
    )
    demo.add_argument("--copy", type=Path, metavar="DIR", help="copy its files here, and stop")
    inspect = add("inspect", "show what a log, a model or a scan holds", "none are written")
    inspect.add_argument(
        "path", type=Path, metavar="PATH", help="a log's file or folder, a model or a scan"
    )
    scan_options(inspect)
    init = add("init", "draft a project file from a model and logs", "the current folder")
    init.add_argument(
        "model", type=Path, metavar="MODEL", help="MJCF, URDF, xacro, or a bag with one"
    )
    init.add_argument("logs", type=Path, nargs="*", metavar="LOG")
    for command in (inspect, init):
        command.add_argument("--time", metavar="COLUMN", help="the clock's column")
        command.add_argument(
            "--time-unit", choices=("s", "ms", "us", "ns"), help="the clock's unit"
        )
        command.add_argument("--rate", type=float, metavar="HZ", help="for a log with no clock")
    for name, purpose in _WITH_PROJECT.items():
        command = add(name, purpose, "out/ beside the project file")
        command.add_argument(
            "project", nargs="?", type=Path, default=Path("realgap.toml"), metavar="PROJECT",
            help="the project file or its folder (default: realgap.toml)",
        )  # fmt: skip
        if name in ("train", "stress", "export"):
            command.add_argument("--ideal", action="store_true", help="use the unfitted model")
        if name in ("train", "stress", "export", "diagnose", "repair", "watch", "trials"):
            command.add_argument(
                "--fleet", action="store_true", help="use the fleet's twin, of a unit not yet seen"
            )
        if name == "run":
            command.add_argument("--force", action="store_true", help="go on after a failed check")
        if name in ("fit", "run"):
            command.add_argument(
                "--boxes", action="store_true", help="also train a grey and a black box"
            )
            command.add_argument(
                "--explain", action="store_true", help="find the effects that the model lacks"
            )
        if name == "record":
            command.add_argument(
                "--commands", type=Path, metavar="FILE", help="play this CSV, as `excite` writes"
            )
        if name == "compare":
            command.add_argument("--twin", action="store_true", help="compare the fitted twin")
    _policy_options(*(choices.choices[name] for name in ("train", "stress", "export")))
    _log_options(*(choices.choices[name] for name in ("diagnose", "repair", "watch", "trials")))
    twins = choices.choices["twins"].add_argument
    twins("--compare", type=whole, nargs=2, metavar=("A", "B"), help="two versions")
    twins("--restore", type=whole, metavar="N", help="make this version the twin again")
    twins("--note", metavar="TEXT", help="add a note to the newest version")
    twins("--version", type=whole, dest="number", metavar="N", help="or to this version")
    cycles = choices.choices["cycles"].add_argument
    cycles("logs", type=Path, nargs="*", metavar="LOG", help="or folders (default: the project's)")
    cycles("--compare", type=Path, nargs="+", metavar="LOG", help="with a second operator's")
    cycles("--names", nargs=2, default=("A", "B"), metavar=("A", "B"), help="of the operators")
    choices.choices["fleet"].add_argument(
        "--with-odd", action="store_true", help="let odd units widen the spread too"
    )
    choices.choices["record"].add_argument(
        "--attempts", type=whole, metavar="N", help="let the trained policy try N times instead"
    )
    for name, (purpose, commands) in _GROUPS.items():
        group = choices.add_parser(name, help=purpose, allow_abbrev=False)
        actions = group.add_subparsers(dest="action", metavar="ACTION", required=True)
        commands(functools.partial(add, among=actions))
    return top


def _policy_options(*commands: argparse.ArgumentParser) -> None:
    train, stress, export = (command.add_argument for command in commands)
    train("--scenarios", action="store_true", help="mix the stored scenarios into the episodes")
    stress("--policy", help="a .json or .onnx file, or module:object (default: the trained one)")
    stress("--trials", type=whole, metavar="N", help="simulated episodes (default: 400)")
    stress("--require", type=share, metavar="RATE", help="exit with 1 unless it is shown, as 0.95")
    stress("--scenario", type=Path, action="append", metavar="FILE", help="only replay this one")
    stress("--engine", choices=("mujoco", "pybullet"), default="mujoco")
    locator = commands[1].add_argument_group("with a locator's folder as PROJECT").add_argument
    locator("--photos", type=Path, metavar="DIR", help="labelled as in BOP (default: renders)")
    locator("--pictures", type=whole, metavar="N", help="to test on (default: 20)")
    locator("--object", type=whole, metavar="N", help="its obj_id in their labels")
    locator("--tolerance", type=float, metavar="M", help="(default: a quarter of its diameter)")
    locator("--faults", nargs="+", metavar="NAME", help="only these, such as defocus exposure")
    export("--twin", action="store_true", help="only the twin's URDF and spread, with no policy")


def _log_options(*commands: argparse.ArgumentParser) -> None:
    diagnose, repair, watch, trials = (command.add_argument for command in commands)
    diagnose("log", type=Path, metavar="LOG")
    diagnose("--policy", help="as for `stress`, or none (default: the trained one, if any)")
    repair("logs", type=Path, nargs="+", metavar="LOG", help="of attempts by the old policy")
    repair("--accept", action="store_true", help="take the new twin and policy, if it is no worse")
    watch("logs", type=Path, nargs="+", metavar="LOG", help="logs or photos, or folders of them")
    watch("--reference", type=Path, nargs="+", metavar="PHOTO", help="from when all was well")
    watch("--follow", action="store_true", help="keep looking for new logs in the folders")
    watch("--new", action="store_true", help="pass over logs that were looked at before")
    watch("--update", action="store_true", help="store a new twin, or reference photos")
    watch("--note", default="", metavar="TEXT", help='for that version, such as "pads replaced"')
    trials("files", type=Path, nargs="*", metavar="FILE", help="logs or tables of attempts to add")
    trials("--policy", metavar="NAME", help="the policy's version, for attempts that name none")
    trials("--note", default="", metavar="TEXT", help="for the attempts that logs add")
    trials("--compare", nargs=2, metavar=("A", "B"), help="two policies' versions")
    trials("--claim", type=share, metavar="RATE", help="say how many more trials would show it")
