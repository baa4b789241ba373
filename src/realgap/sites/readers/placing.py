"""Bringing scans into one frame: metres, z up, and a local origin."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, at
from realgap.sites.readers import systems
from realgap.sites.readers.content import Content
from realgap.sites.readers.conventions import UPRIGHT, WIDEST, bounds
from realgap.sites.scan import Frame, Scan, Splats, Sweep

FAR = 10e3  # m; beyond it a float32 no longer holds a millimetre

Mapping = Callable[[Array], Array]


def frame_for(contents: Sequence[Content]) -> Frame:
    """That of the first scan with a coordinate system, else of the first that lies far out."""
    for content in sorted(contents, key=lambda content: content.crs is None):
        with at(content.scan.path):
            if (frame := own_frame(content)) != Frame():
                return frame
    return Frame()


def own_frame(content: Content) -> Frame:
    if content.frame and content.frame != Frame():
        return content.frame
    crs = _own_system(content)
    middle = _mapping(content, crs)(_middle(content))[0]
    if not crs and np.abs(middle).max() <= FAR:
        return Frame()
    x, y, z = (np.round(middle) + 0.0).tolist()
    return Frame((x, y, z if abs(z) > FAR else 0.0), crs)


def placed(content: Content, frame: Frame) -> Scan:
    """`content` is settled."""
    crs, notes = frame.crs or _own_system(content), []
    to_full, origin = _mapping(content, crs), np.array(frame.origin)
    middle = to_full(_middle(content))[0]
    if content.crs:
        name = systems.system_name(content.crs)
        notes.append(f"Its coordinate system is {name}.")
        if not frame.crs:
            notes.append("The site has none, so it is taken to be in the same one.")
        elif not systems.share_datum(content.crs, frame.crs):
            notes.append("The site is on another datum; the shift to it may be a metre or two off.")
    elif frame != Frame():
        reach = np.linalg.norm(middle)
        is_full = np.linalg.norm(origin) > FAR and np.linalg.norm(middle - origin) < reach
        if is_full or reach > FAR:
            notes += ["It names no system, so it is taken to be in the site's."] * bool(frame.crs)
        else:
            origin = np.zeros(3)
            notes.append("It is not geo-referenced, so it is taken to be local to the site.")
    distance = np.linalg.norm(middle - origin)
    if not distance < WIDEST:
        raise InputError(
            f"it lies {distance / 1e3:,.0f} km from the site's origin. If it is of the same place, "
            "give the right --crs or --unit."
        )
    scan = _mapped(content.scan, lambda points: to_full(points) - origin, _middle(content))
    return replace(scan, frame=frame, notes=(*notes, *scan.notes))


def _middle(content: Content) -> Array:
    """(1, 3), in the file's numbers."""
    return bounds(content.scan.points).mean(axis=0, keepdims=True)


def _to_own(content: Content) -> Mapping:
    """To full coordinates, east first and in its system's own unit, with heights in metres."""
    assert content.unit and content.z_unit and content.up
    system, across = content.crs, content.unit
    if system and not system.is_geographic:
        across /= systems.units(system)[0] or 1.0
    matrix = np.diag([across, across, content.z_unit]) @ UPRIGHT[content.up]
    shift = np.array(content.frame.origin if content.frame else (0.0, 0.0, 0.0))
    middle = matrix @ _middle(content)[0] + shift
    if (
        system
        and not content.frame
        and systems.is_north_first(system, middle, content.by_authority)
    ):
        matrix = matrix[[1, 0, 2]]
    if np.array_equal(matrix, np.eye(3)) and not shift.any():
        return lambda points: points
    return lambda points: points @ matrix.T + shift


def _own_system(content: Content) -> str | None:
    return content.crs and systems.metric(content.crs, _to_own(content)(_middle(content))[0])


def _mapping(content: Content, crs: str | None) -> Mapping:
    """From the file's numbers to full coordinates in `crs`."""
    to_own = _to_own(content)
    if not (content.crs and crs):
        return to_own
    convert = systems.conversion(content.crs, crs)
    return lambda points: convert(to_own(points))


def _mapped(scan: Scan, mapping: Mapping, middle: Array) -> Scan:
    points, sweeps, splats = mapping(scan.points), scan.sweeps, scan.splats
    # Over a site, any change of system is as good as linear.
    linear = (mapping(middle + np.eye(3)) - mapping(middle)).T
    scale = round(float(np.linalg.norm(linear[:, 0])), 12)
    if sweeps or splats:
        left, _, right = np.linalg.svd(linear)
        turn = left @ right
        if np.linalg.det(turn) < 0:
            raise InputError("its system would mirror its poses. Save it with east as x.")
        sweeps = tuple(_sweep(sweep, mapping, linear, turn) for sweep in sweeps)
        splats = splats and _splats(splats, turn, scale)
    return replace(
        scan,
        points=points,
        sweeps=sweeps,
        splats=splats,
        mesh=scan.mesh and replace(scan.mesh, vertices=points),
        cell=scan.cell and scan.cell * scale,
        free=None if scan.free is None else mapping(scan.free),
    )


def _sweep(sweep: Sweep, mapping: Mapping, linear: Array, turn: Array) -> Sweep:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = turn @ sweep.pose[:3, :3], mapping(sweep.pose[None, :3, 3])[0]
    if np.allclose(linear, turn, rtol=0, atol=1e-8):
        return replace(sweep, pose=pose)
    aims = sweep.aims @ linear.T
    stretch = np.linalg.norm(aims, axis=1)
    return Sweep(
        pose, aims / stretch[:, None] @ pose[:3, :3], sweep.ranges * stretch, time=sweep.time
    )


def _splats(splats: Splats, turn: Array, scale: float) -> Splats:
    from scipy.spatial.transform import Rotation

    turns = Rotation.from_matrix(turn) * Rotation.from_quat(splats.turns, scalar_first=True)
    return Splats(splats.sizes * scale, turns.as_quat(scalar_first=True), splats.opacities)
