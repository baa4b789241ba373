"""What a URDF needs before MuJoCo will take it."""

import xml.etree.ElementTree as ET
from collections import Counter
from pathlib import Path

from realgap.errors import InputError, listed
from realgap.robot.assets import find_asset

_UNDERSTOOD = {"link", "joint", "material", "mujoco"}
_IGNORED_IN_JOINTS = ("safety_controller", "calibration")


def is_xacro(root: ET.Element) -> bool:
    return any("xacro}" in element.tag for element in root.iter())


def expand_xacro(text: str, path: Path) -> str:
    raise InputError("expand its xacro macros first.")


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
