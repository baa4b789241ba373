"""The grammar of the commands that begin with `vision`."""

import argparse
import re
from pathlib import Path

from realgap.cli.site_arguments import Add


def vision_commands(add: Add) -> None:
    _cameras(
        add("calibrate", "calibrate a camera from photos of a checkerboard", "camera"),
        add("estimate", "estimate the noise, blur and exposure of photos", "none are written"),
        add("compare", "say how renders differ from photos, and which settings to widen", "gap"),
    )
    _synth(add("synth", "render a labelled set, in COCO and BOP form", "synth"))


def _cameras(*commands: argparse.ArgumentParser) -> None:
    calibrate, _, compare = (command.add_argument for command in commands)
    compare("renders", type=Path, metavar="RENDERS", help="a set, or any folder of pictures")
    for command in commands:
        command.add_argument("photos", type=Path, nargs="+", metavar="PHOTO", help="or folders")
    calibrate("--board", type=_board, metavar="9x6", help="its inner corners (default: counted)")
    calibrate("--square", type=float, metavar="M", help="a square's side, to give the distances")
    calibrate("--fisheye", action="store_true", help="use OpenCV's model for very wide lenses")


def _board(text: str) -> tuple[int, int]:
    if not (counts := re.fullmatch(r"\s*(\d{1,6})\s*[xX×,*]\s*(\d{1,6})\s*", text)):
        raise argparse.ArgumentTypeError(f'"{text}" is no count of inner corners, such as 9x6')
    return int(counts[1]), int(counts[2])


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
