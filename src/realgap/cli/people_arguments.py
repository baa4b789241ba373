"""The grammar of the commands that begin with `people`."""

import argparse
import re
from pathlib import Path

from realgap.cli.shared_arguments import Add, whole


def people_commands(add: Add) -> None:
    learn = add(
        "learn", "find the patterns in tracks of people, and in a table of things", "people"
    )
    show = add("show", "check edited patterns, and draw them again", "the patterns' folder")
    simulate = add("simulate", "make new people who follow the patterns", "the patterns' folder")
    compare = add("compare", "set simulated people beside new recordings", "the patterns' folder")
    for command in (show, simulate, compare):
        command.add_argument("patterns", type=Path, metavar="DIR", help="that `people learn` wrote")
    _simulate(simulate)
    _observed(learn, "+")
    _observed(compare, "*")
    learn.add_argument(
        "--site", type=Path, metavar="SITE", help="its folder or MJCF, for the walls"
    )
    compare.add_argument(
        "--simulated", type=Path, metavar="FILE", help="tracks to use in place of a new simulation"
    )


def _observed(command: argparse.ArgumentParser, count: str) -> None:
    add = command.add_argument
    add(
        "tracks", type=Path, nargs=count, metavar="TRACKS",
        help="tables of time,id,x,y[,group], or ETH/UCY or Jülich files",
    )  # fmt: skip
    add("--observations", type=Path, metavar="FILE", help="a table of what was where and when")
    add("--unit", metavar="UNIT", help="of x and y: m, cm, mm, ft, or the metres in one pixel")
    add("--homography", type=Path, metavar="FILE", help="the 3 × 3 matrix from pixels to metres")
    add("--rate", type=float, metavar="HZ", help="frames a second, where the clock counts frames")
    add(
        "--daytime",
        action="append",
        metavar="HH:MM",
        help="the first row's time, once for each file",
    )
    add("--part", type=_part, metavar="A-B", help="per cent of each recording's time, as 0-60")
    add("--infer-groups", action="store_true", help="even where the tracks name their groups")


def _simulate(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--tracks", type=Path, metavar="FILE", help="the CSV to write (default: simulated.csv)")
    add("--seconds", type=float, metavar="S", help="(default: as long as the recording)")
    add("--daytime", metavar="HH:MM", help="the time of day (default: the recording's)")
    add(
        "--set", type=_setting, action="append", metavar="NAME=VALUE",
        help="a parameter, such as people.density=2",
    )  # fmt: skip
    either = command.add_mutually_exclusive_group().add_argument
    either(
        "--draws", type=whole, metavar="N", help="keep the most typical of N runs (default: to 16)"
    )
    either("--episodes", type=whole, metavar="N", help="write N, with annotations, as Parquet")


def _setting(text: str) -> tuple[str, float]:
    if not (found := re.fullmatch(r"\s*(.+?)\s*=\s*(-?\d*\.?\d+)\s*", text)):
        raise argparse.ArgumentTypeError(f'"{text}" is no setting, such as people.density=2')
    return found[1], float(found[2])


def _part(text: str) -> tuple[float, float]:
    found = re.fullmatch(r"(\d{1,3})%?-(\d{1,3})%?", text)
    if not (found and int(found[1]) < int(found[2]) <= 100):
        raise argparse.ArgumentTypeError(f'"{text}" is no range of per cent, such as 0-60')
    return int(found[1]) / 100, int(found[2]) / 100
