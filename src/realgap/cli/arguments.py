"""The command line's grammar. It imports nothing heavy, so that help is quick."""

import argparse
from pathlib import Path

_WITH_PROJECT = {
    "run": "the whole loop, through to report.html",
    "record": "write logs from the project's simulated stand-in",
    "check": "look for mistakes in the model and in how the logs are mapped",
    "compare": "measure the gap between the model and the logs",
    "fit": "fit a twin: twin.xml and twin.json",
    "excite": "design commands for the next experiment: excite.csv and excite.png",
    "train": "train a policy across the twin's spread",
    "stress": "find the policy's success rate and margins",
}


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="realgap",
        description="Measure the gap between a robot and its simulation, and close it.",
        epilog="Exit status: 0 fine, 1 a check failed, 2 bad input.",
    )
    top.add_argument("--version", action="store_true", help="print the version")
    choices = top.add_subparsers(dest="command", metavar="COMMAND")

    def add(name: str, purpose: str, out: str) -> argparse.ArgumentParser:
        command = choices.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        command.add_argument(
            "--out", type=Path, metavar="DIR", help=f"for results (default: {out})"
        )
        command.add_argument("--seed", type=_whole, default=0, metavar="N", help="(default: 0)")
        command.add_argument("--json", action="store_true", help="print one JSON document")
        return command

    demo = add("demo", "the whole loop on a bundled example", "realgap-demo")
    demo.add_argument("name", nargs="?", default="pendulum", help="pendulum or randomization")
    demo.add_argument("--copy", type=Path, metavar="DIR", help="copy its files here, and stop")
    inspect = add("inspect", "show what a log or a model holds", "none are written")
    inspect.add_argument(
        "path", type=Path, metavar="PATH", help="a log's file or folder, or a model"
    )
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
        if name in ("train", "stress"):
            command.add_argument("--ideal", action="store_true", help="use the unfitted model")
        if name == "run":
            command.add_argument("--force", action="store_true", help="go on after a failed check")
        if name in ("fit", "run"):
            command.add_argument(
                "--learn", action="store_true", help="also train a grey and a black box"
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
        if name == "stress":
            command.add_argument(
                "--trials", type=_whole, default=400, metavar="N", help="(default: 400)"
            )
    return top


def _whole(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number, 0 or more')
    return int(text)
