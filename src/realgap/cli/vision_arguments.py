"""The grammar of the commands that begin with `vision`."""

import argparse
from pathlib import Path

from realgap.cli.site_arguments import Add


def vision_commands(add: Add) -> None:
    _synth(add("synth", "render a labelled set, in COCO and BOP form", "synth"))


def _synth(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add(
        "meshes", type=Path, nargs="*", metavar="MESH",
        help="PLY, OBJ, STL or glTF (default: a mug, a bottle and a mallet)",
    )  # fmt: skip
    add("--unit", metavar="UNIT", help="of the meshes: m, cm, mm or in (default: m)")
    add("--camera", type=Path, metavar="FILE", help="a calibration (default: the scene's own)")
    add("--scene", choices=("table", "street"), default="table")
    add("--count", type=int, default=100, metavar="N", help="of pictures (default: 100)")
    add(
        "--distance", type=float, nargs=2, metavar=("NEAR", "FAR"),
        help="of the camera, in metres (default: as suits the meshes' size)",
    )  # fmt: skip
    add(
        "--vary", nargs="*", metavar="KIND",
        help="only these: textures, colours, lights, pose, distractors, occluders, faults",
    )  # fmt: skip
    add("--randomize", type=Path, metavar="FILE", help="TOML, as a project's [randomize]")
