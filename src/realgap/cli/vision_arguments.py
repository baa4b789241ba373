"""The grammar of the commands that begin with `vision`."""

import argparse
import re
from pathlib import Path

from realgap.cli.shared_arguments import Add, whole


def vision_commands(add: Add) -> None:
    _cameras(
        add("calibrate", "calibrate a camera from photos of a checkerboard", "camera"),
        add("estimate", "estimate the noise, blur and exposure of photos", "none are written"),
        add("compare", "say how renders differ from photos, and which settings to widen", "gap"),
    )
    _synth(add("synth", "render a labelled set, in COCO and BOP form", "synth"))
    _train(add("train", "train a locator of one object, from its mesh alone", "locator"))
    _photos(
        add("locate", "find a locator's object in photos", "located, in the locator's folder"),
        add("adapt", "improve a locator with photos", "the locator's folder, with -adapted"),
    )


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
    add("--pictures", type=whole, default=100, metavar="N", help="to render (default: 100)")
    _looks(command, "of the camera, in metres (default: as suits the meshes' size)")


def _train(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("mesh", type=Path, metavar="MESH", help="PLY, OBJ, STL or glTF, best with its colours")
    add("--unit", metavar="UNIT", help="of the mesh: m, cm, mm or in (default: m)")
    add("--camera", type=Path, required=True, metavar="FILE", help="OpenCV's, ROS's or BOP's")
    add("--pictures", type=whole, metavar="N", help="to render and learn from (default: 6000)")
    add("--backbone", metavar="NAME", help="a ResNet-18 on the model hub or in a folder, or none")
    _looks(command, "look for it only between these, in metres, which is faster and surer")


def _photos(*commands: argparse.ArgumentParser) -> None:
    locate, adapt = (command.add_argument for command in commands)
    for add in locate, adapt:
        add("locator", type=Path, metavar="DIR", help="the folder that `vision train` wrote")
        add("photos", type=Path, nargs="+", metavar="IMAGE", help="or folders of them")
        add("--object", type=whole, metavar="N", help="its number in BOP's labels")
    locate("--labels", type=Path, metavar="FOLDER", help="in BOP's form, to measure the error")
    adapt("--labels", type=Path, metavar="PATH", help="BOP's, or a table of photo, column and row")
    adapt(
        "--method", choices=("finetune", "adversarial", "consistency"),
        help="(default: finetune with labels, and consistency without)",
    )  # fmt: skip
    adapt("--pictures", type=whole, metavar="N", help="to cut from the photos (default: 800)")


def _looks(command: argparse.ArgumentParser, distance: str) -> None:
    add = command.add_argument
    add("--distance", type=float, nargs=2, metavar=("NEAR", "FAR"), help=distance)
    add(
        "--vary", nargs="*", metavar="KIND",
        help="only these: textures, colours, lights, pose, distractors, occluders, faults",
    )  # fmt: skip
    add("--randomize", type=Path, metavar="FILE", help="TOML, as a project's [randomize]")
