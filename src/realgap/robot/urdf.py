"""What a URDF needs before MuJoCo will take it."""

import re
import subprocess
import sys
import xml.etree.ElementTree as ET
from collections import Counter
from contextlib import suppress
from pathlib import Path

from realgap import extras
from realgap.errors import InputError, choices, listed
from realgap.robot.assets import find_asset
from realgap.robot.effect import UNLIMITED
from realgap.robot.inertias import COMPONENTS

MOST_SECONDS = 20
_UNDERSTOOD = {"link", "joint", "material", "mujoco"}
_IGNORED_IN_JOINTS = ("safety_controller", "calibration")


def is_xacro(root: ET.Element) -> bool:
    return any(element.tag.startswith("xacro:") for element in root.iter())


def expand_xacro(text: str, path: Path) -> str:
    extras.require("xacro", "a model with macros")
    command = [sys.executable, "-P", "-m", "realgap.robot.xacro_process", str(path.resolve())]
    try:
        done = subprocess.run(
            command, input=text.encode(), capture_output=True, timeout=MOST_SECONDS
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
    _check_names(root)
    _locate_meshes(root, folder)
    notes += _mend_links(root)
    extension = _child(root, "mujoco")
    _child(extension, "compiler").attrib |= {"discardvisual": "false", "fusestatic": "false"}
    joints = root.findall("joint")
    for joint in joints:
        if joint.get("type") == "fixed":
            for axis in joint.findall("axis"):  # often "0 0 0", and of no use
                joint.remove(axis)
        for limit in joint.findall("limit"):
            if limit.get("effort", "").strip().startswith("-"):  # Gazebo's way to say no limit
                del limit.attrib["effort"]
    ignored = Counter(child.tag for child in root if child.tag not in _UNDERSTOOD)
    ignored.update(tag for tag in _IGNORED_IN_JOINTS for j in joints if j.find(tag) is not None)
    if ignored:
        notes.append(f"Ignored {listed(f'{count} <{tag}>' for tag, count in ignored.items())}.")
    if fast := speed_limits(root):
        notes.append(
            f"The speed limits of {listed(fast)} are not simulated, since MuJoCo has none. "
            "`excite` keeps to them."
        )
    for joint in joints:
        if (mimic := joint.find("mimic")) is not None:
            notes.append(f"{joint.get('name')} mimics {mimic.get('joint')}, through a constraint.")
    return notes


def speed_limits(root: ET.Element) -> dict[str, float]:
    """By joint. Exporters write 0 or less for none."""
    found = {}
    for joint in root.findall("joint"):
        for limit in joint.findall("limit[@velocity]") if joint.get("type") != "fixed" else ():
            with suppress(ValueError):
                found[joint.get("name", "")] = float(limit.attrib["velocity"])
    return {name: speed for name, speed in found.items() if 0 < speed < UNLIMITED}


def placed(message: str, root: ET.Element) -> str:
    """MuJoCo's message about the tree, written one tag to a line, with its line made a place."""
    found = re.search(r"Element '\w+', line (\d+)", message)
    if not found:
        return message
    above = ET.tostring(root, encoding="unicode").split("\n")[: int(found[1])]
    owners = [line for line in above[:-1] if line.startswith(("<link ", "<joint "))]
    inside = owners and not above[-1].startswith(("<link ", "<joint "))
    return message.replace(found[0], f"at {above[-1]}" + (f" in {owners[-1]}" if inside else ""))


def _check_names(root: ET.Element) -> None:
    names = {tag: [e.get("name", "") for e in root.findall(tag)] for tag in ("link", "joint")}
    if not names["link"]:
        raise InputError("it has no link. If it only defines macros, give the file that uses them.")
    for joint in root.findall("joint"):
        for tag, kind in (("parent", "link"), ("child", "link"), ("mimic", "joint")):
            for name in [element.get(kind, "") for element in joint.findall(tag)]:
                if name not in names[kind]:
                    raise InputError(
                        f'the <{tag}> of the joint "{joint.get("name")}" is "{name}", which is no '
                        f"{kind}. {choices(name, names[kind], f'Its {kind}s')}"
                    )


def _mend_links(root: ET.Element) -> list[str]:
    """Put right what ROS's tools let pass and MuJoCo does not."""
    hollow, taken = [], set()
    for link in root.findall("link"):
        for inertial in link.findall("inertial"):
            if inertial.find("inertia") is None:
                ET.SubElement(inertial, "inertia", {f"i{part}": "0" for part in COMPONENTS})
        for shape in (*link.findall("visual"), *link.findall("collision")):
            if _is_empty(shape.find("geometry/*")):
                link.remove(shape)
                hollow.append(link.get("name", ""))
            elif shape.get("name") in taken:
                del shape.attrib["name"]
            elif "name" in shape.attrib:
                taken.add(shape.get("name"))
    return [f"Dropped shapes of no size from {listed(dict.fromkeys(hollow))}."] if hollow else []


def _is_empty(solid: ET.Element | None) -> bool:
    if solid is None:
        return True
    sizes = " ".join(solid.get(key, "") for key in ("size", "radius", "length")).split()
    return any(re.fullmatch(r"0*\.?0*", size) for size in sizes)


def _child(parent: ET.Element, tag: str) -> ET.Element:
    found = parent.find(tag)
    return ET.SubElement(parent, tag) if found is None else found


def _locate_meshes(root: ET.Element, folder: Path) -> None:
    for mesh in root.iter("mesh"):
        written = mesh.get("filename", "")
        if "://" in written and (found := find_asset(written, folder)):
            mesh.set("filename", str(found.resolve()))
