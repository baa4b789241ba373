"""Opening MJCF and URDF files as people have them, and saying what had to change."""

import hashlib
import json
import math
import re
import warnings
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any
from xml.parsers import expat

import mujoco
import numpy as np

from realgap.errors import InputError, at, listed
from realgap.files import read_text
from realgap.robot import urdf
from realgap.robot.gathering import gather_assets
from realgap.robot.inertias import mend_inertias, spell_out_masses
from realgap.robot.model import HINGE, SPEED_LIMIT, Model

MOST_BYTES = 64 << 20
MOST_DEPTH = 400  # of XML elements; a serial chain of n bodies nests n deep


def read_model(path: str | Path) -> Model:
    """Import an MJCF, URDF or xacro file. The file itself is never changed."""
    path = Path(path)
    text = read_text(path, MOST_BYTES)
    with at(path):
        return parse_model(text, path)


def parse_model(text: str, path: Path) -> Model:
    """Import a model's text. Files that it refers to are looked for beside `path`."""
    text = _undeclared(text)
    root = _parse_xml(text)
    notes: list[str] = []
    if urdf.is_xacro(root) or path.suffix == ".xacro":
        root = _parse_xml(urdf.expand_xacro(text, path))
        notes.append("Expanded the xacro macros.")
    if root.tag not in ("robot", "mujoco"):
        raise InputError(f"the top element is <{root.tag}>, not URDF's <robot> or MJCF's <mujoco>.")
    written = list(_as_written(root, path.parent, path.parent, set()))
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            if root.tag == "robot":
                spec = _from_urdf(root, path, notes)
            elif root.find(".//include") is not None or root.find("asset/model") is not None:
                spec = mujoco.MjSpec.from_file(str(path.absolute()))
            else:
                spec = mujoco.MjSpec.from_string(text)
            spec.compiler.savecompiled = False
            spec.compiler.fusestatic = False  # every link keeps its name
            _name_the_unnamed(spec, notes)
            attached = [path.parent / m.get("file", "") for m in root.findall("asset/model")]
            assets = gather_assets(spec, [file.parent for file in (path, *attached)], notes)
            notes += mend_inertias(spec)
            spec.assets = assets
            if spec.compiler.settotalmass > 0:  # it would scale a twin's fitted masses too
                spell_out_masses(spec)
            spec.compile()
            xml = spec.to_xml().replace(' settotalmass="-1"', "", 1)  # MuJoCo warns at the word
        notes += dict.fromkeys(f"MuJoCo warns: {_one_line(str(w.message))}" for w in caught)
    except InputError:
        raise
    except (ValueError, mujoco.FatalError) as error:
        raise InputError(f"MuJoCo refuses it: {_one_line(str(error))}") from None
    source = _digest(json.dumps([written, sorted(assets)]))  # an asset is named by its content
    return Model(path.name, xml, assets, tuple(notes), source, _digest(xml))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _as_written(root: ET.Element, folder: Path, top: Path, seen: set[Path]) -> Iterator[Any]:
    """What a file and its includes say, whatever their layout, comments and folders."""
    for element in root.iter():
        said = {key: text for key, text in element.items() if not key.endswith("dir")}
        said |= {key: PureWindowsPath(said[key]).name for key in said if key.startswith("file")}
        yield element.tag, len(element), sorted(said.items())
        if element.tag in ("include", "model") and (name := element.get("file")):
            for file in ((place / name).resolve() for place in (top, folder)):
                if file not in seen:
                    seen.add(file)
                    with suppress(InputError):  # that is for MuJoCo to say
                        inner = _parse_xml(_undeclared(read_text(file, MOST_BYTES)))
                        yield from _as_written(inner, file.parent, top, seen)


def _undeclared(text: str) -> str:
    """Files often have a licence or a blank line above the declaration, which XML forbids."""
    return re.sub(r"<\?xml\s[^>]*\?>", "", text, count=1)


def _one_line(message: str) -> str:
    return re.sub(r"\s*\n\s*", "; ", message.removeprefix("Error: ").strip())


def _parse_xml(text: str) -> ET.Element:
    """Prefixes stay part of names, as they do for ROS and MuJoCo, so they need no declaring."""
    builder, parser = ET.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    try:
        parser.Parse(text, True)
        root = builder.close()
    except expat.ExpatError as error:
        raise InputError(f"not well-formed XML: {error}.") from None
    level = [root]
    for _ in range(MOST_DEPTH):
        level = [child for element in level for child in element]
    if level:
        raise InputError(f"its elements nest deeper than the limit of {MOST_DEPTH}.")
    return root


def _from_urdf(root: ET.Element, path: Path, notes: list[str]) -> mujoco.MjSpec:
    notes += urdf.prepare(root, path.parent)
    ET.indent(root, space="")
    try:
        spec = mujoco.MjSpec.from_string(ET.tostring(root, encoding="unicode"))
    except ValueError as error:
        raise ValueError(urdf.placed(str(error), root)) from None
    for name, speed in urdf.speed_limits(root).items():
        spec.add_numeric(name=SPEED_LIMIT.format(name), data=[speed], size=1)
    # Exporters fill in ±π for a joint that turns freely, since URDF demands a limit.
    turning = [
        joint
        for joint in spec.joints
        if int(joint.type) == HINGE
        and any(np.allclose(joint.range, [-end, end], atol=0.005) for end in (math.pi, 2 * math.pi))
    ]
    for joint in turning:
        joint.limited = mujoco.mjtLimited.mjLIMITED_FALSE
    if turning:
        notes.append(
            f"Lifted the limits of {listed(joint.name for joint in turning)}: in a URDF, ±π or "
            "±2π is usually a placeholder for a joint with no stops."
        )
    # The base is welded to the world, so MuJoCo's own parent-child filter would not spare it.
    for body in spec.bodies[1:]:
        base = _welded_to_world(body.parent) if body.joints else []
        for other in base:
            if other.geoms and body.geoms and int(body.joints[0].type) != 0:
                spec.add_exclude(bodyname1=other.name, bodyname2=body.name)
    return spec


def _welded_to_world(body: mujoco.MjsBody) -> list[mujoco.MjsBody]:
    """The chain from `body` up to the world, if nothing in it can move."""
    chain = [body]
    while chain[-1].name != "world":
        if chain[-1].joints:
            return []
        chain.append(chain[-1].parent)
    return chain


def _name_the_unnamed(spec: mujoco.MjSpec, notes: list[str]) -> None:
    """Names follow from what an object belongs to, so that they survive edits elsewhere."""
    given = []
    groups = (
        (spec.bodies, lambda body: f"{body.parent.name}_child"),
        (spec.joints, lambda joint: f"{joint.parent.name}_joint"),
        (spec.sites, lambda site: f"{site.parent.name}_mount"),
        (spec.tendons, lambda _: "tendon"),
        (spec.actuators, lambda actuator: actuator.target),
    )
    for elements, suggest in groups:
        taken = {element.name for element in elements}
        for element in elements:
            if not element.name:
                element.name = unused(suggest(element), taken)
                taken.add(element.name)
                given.append(element.name)
    if given:
        notes.append(f"Named what had no name: {listed(given)}.")


def unused(name: str, taken: set[str]) -> str:
    """`name`, or the first of `name_2`, `name_3`... that is not taken."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate
