"""What a URDF needs before MuJoCo will take it."""

import importlib.util
import subprocess
import sys
import xml.etree.ElementTree as ET
from collections import Counter
from pathlib import Path

from realgap.errors import InputError, listed
from realgap.robot.assets import find_asset

MOST_SECONDS = 20
_UNDERSTOOD = {"link", "joint", "material", "mujoco"}
_IGNORED_IN_JOINTS = ("safety_controller", "calibration")


def is_xacro(root: ET.Element) -> bool:
    return any("xacro}" in element.tag for element in root.iter())


def expand_xacro(text: str, path: Path) -> str:
    if importlib.util.find_spec("xacro") is None:
        raise InputError(
            "it is a xacro file, which needs the `xacro` extra: `uv sync --extra xacro` in a "
            'checkout, or `pip install ".[xacro]"`.'
        )
    command = [sys.executable, "-P", "-m", "realgap.robot.xacro_process", str(path.resolve())]
    try:
        done = subprocess.run(
            command, input=text.lstrip().encode(), capture_output=True, timeout=MOST_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise InputError(
            f"its macros took more than the limit of {MOST_SECONDS} s to expand."
        ) from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines() or ["it stopped"]
        raise InputError(f"xacro cannot expand it: {lines[-1]}.")
    return done.stdout.decode()


def prepare(root: ET.Element, folder: Path) -> list[str]:
    """Edit the tree in place. Returns what was changed, and what MuJoCo will not read."""
    notes = []
    links = {link.get("name") for link in root.findall("link")}
    if "world" not in links and root.find("joint/parent[@link='world']") is not None:
        root.insert(0, ET.Element("link", name="world"))
        notes.append('Added the link "world", which a joint names but the file does not declare.')
    _locate_meshes(root, folder)
    extension = _child(root, "mujoco")
    _child(extension, "compiler").attrib |= {"discardvisual": "false", "fusestatic": "false"}
    joints = root.findall("joint")
    for joint in joints:
        if joint.get("type") == "fixed":
            for axis in joint.findall("axis"):  # often "0 0 0", and of no use
                joint.remove(axis)
    ignored = Counter(child.tag for child in root if child.tag not in _UNDERSTOOD)
    ignored.update(tag for tag in _IGNORED_IN_JOINTS for j in joints if j.find(tag) is not None)
    if ignored:
        notes.append(f"Ignored {listed(f'{count} <{tag}>' for tag, count in ignored.items())}.")
    fast = [j.get("name", "") for j in joints if j.find("limit[@velocity]") is not None]
    if fast:
        notes.append(f"Dropped the speed limits of {listed(fast)}: MuJoCo has none.")
    for joint in joints:
        if (mimic := joint.find("mimic")) is not None:
            notes.append(f"{joint.get('name')} mimics {mimic.get('joint')}, through a constraint.")
    return notes


def _child(parent: ET.Element, tag: str) -> ET.Element:
    found = parent.find(tag)
    return ET.SubElement(parent, tag) if found is None else found


def _locate_meshes(root: ET.Element, folder: Path) -> None:
    for mesh in root.iter("mesh"):
        written = mesh.get("filename", "")
        if "://" in written and (found := find_asset(written, folder)):
            mesh.set("filename", str(found.resolve()))
