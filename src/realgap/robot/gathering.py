"""Reading a model's meshes and textures, and doing without those that cannot be had."""

import hashlib
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import mujoco

from realgap.errors import InputError, listed
from realgap.robot.assets import find_asset

_READABLE_MESHES = (".stl", ".obj", ".msh")
_DENSITY = 1000.0  # kg/m³, of the ball that keeps a dropped shape's mass


def gather_assets(
    spec: mujoco.MjSpec, folders: Sequence[Path], notes: list[str]
) -> dict[str, bytes]:
    """The files that the spec refers to, by the new names that it gets for them."""
    assets: dict[str, bytes] = {}

    def take(written: str, directory: str) -> str | None:
        written = Path(written).name if spec.strippath else written
        found = next(filter(None, (find_asset(written, f / directory) for f in folders)), None)
        if found is None:
            return None
        content = found.read_bytes()
        name = f"{hashlib.sha256(content).hexdigest()[:8]}-{found.stem}{found.suffix.lower()}"
        assets[name] = content
        return name

    dropped = []
    for mesh in [mesh for mesh in spec.meshes if mesh.file]:
        mesh.name = mesh.name or Path(mesh.file).stem
        known = mesh.file.lower().endswith(_READABLE_MESHES)
        name = take(mesh.file, mesh.compiler.meshdir) if known else None
        if name and _mesh_compiles(mesh, name, assets[name]):
            mesh.file = name
        else:
            assets.pop(name or "", None)
            dropped.append(mesh.file)
            _drop_mesh(spec, mesh, notes)
    for texture in list(spec.textures):
        texture.name = texture.name or Path(texture.file).stem
        written = [texture.file, *texture.cubefiles]
        names = [file and take(file, texture.compiler.texturedir) for file in written]
        if None not in names and _texture_compiles(texture, names, assets):
            texture.file, texture.cubefiles = names[0], names[1:]
        else:
            dropped += filter(None, written)
            for material in spec.materials:
                material.textures = ["" if t == texture.name else t for t in material.textures]
            spec.delete(texture)
    for other in [other for other in (*spec.hfields, *spec.skins) if other.file]:
        other.name = other.name or Path(other.file).stem
        if not (name := take(other.file, spec.meshdir)):
            raise InputError(f'it needs the file "{other.file}", which is absent.')
        other.file = name
    spec.meshdir = spec.texturedir = ""
    spec.strippath = False
    if dropped:
        notes.append(
            f"Dropped the shapes that use {listed(dropped)}: absent, or not a binary STL, OBJ, MSH "
            "or PNG that MuJoCo reads. They are not drawn and do not collide."
        )
    return assets


def drop_sensors(spec: mujoco.MjSpec, kind: mujoco.mjtObj, name: str) -> None:
    """Delete the model's own sensors of something that is about to be deleted."""
    for sensor in list(spec.sensors):
        if name and (kind, name) in (
            (sensor.objtype, sensor.objname),
            (sensor.reftype, sensor.refname),
        ):
            spec.delete(sensor)


def _mesh_compiles(mesh: mujoco.MjsMesh, name: str, content: bytes) -> bool:
    """Whether MuJoCo takes the file. A mesh that encloses no volume is made a shell."""
    for inertia in (mesh.inertia, mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL):
        trial = mujoco.MjSpec()
        trial.add_mesh(name="trial", file=name, scale=mesh.scale, inertia=inertia)
        if _compiles(trial, {name: content}):
            mesh.inertia = inertia
            return True
    return False


def _texture_compiles(
    texture: mujoco.MjsTexture, names: Sequence[Any], assets: dict[str, bytes]
) -> bool:
    if not names[0]:
        return True
    trial = mujoco.MjSpec()
    trial.add_texture(
        name="trial",
        type=mujoco.mjtTexture.mjTEXTURE_2D,
        file=names[0],
        content_type=texture.content_type,
    )
    return _compiles(trial, {names[0]: assets[names[0]]})


def _compiles(trial: mujoco.MjSpec, assets: dict[str, bytes]) -> bool:
    trial.assets = assets
    try:
        trial.compile()
    except ValueError:
        return False
    return True


def _drop_mesh(spec: mujoco.MjSpec, mesh: mujoco.MjsMesh, notes: list[str]) -> None:
    source = spec.compiler.inertiafromgeom
    first, last = spec.compiler.inertiagrouprange
    for geom in [geom for geom in spec.geoms if geom.meshname == mesh.name]:
        body = geom.parent
        for pair in list(spec.pairs):
            if geom.name and geom.name in (pair.geomname1, pair.geomname2):
                spec.delete(pair)
        weighs = (
            body.name != "world"
            and first <= geom.group <= last
            and source != mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
            and (
                source == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE
                or not body.explicitinertial
            )
        )
        if weighs and geom.mass > 0:
            geom.type, geom.meshname = mujoco.mjtGeom.mjGEOM_SPHERE, ""
            geom.size = [(3 * geom.mass / (4 * math.pi * _DENSITY)) ** (1 / 3), 0, 0]
            geom.contype = geom.conaffinity = 0
            notes.append(
                f'Body "{body.name}" has {geom.mass:g} kg in the dropped {mesh.file}; kept it as '
                "a ball at the mesh's origin, so its centre and inertia are guesses."
            )
            continue
        if weighs and math.isnan(geom.mass) and geom.density > 0:
            notes.append(f'Body "{body.name}" lacks the mass of the dropped {mesh.file}.')
        drop_sensors(spec, mujoco.mjtObj.mjOBJ_GEOM, geom.name)
        spec.delete(geom)
    spec.delete(mesh)
