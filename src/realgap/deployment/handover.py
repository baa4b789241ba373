"""A twin and its spread in forms that other trainers read."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from realgap import files
from realgap.arrays import Array, Named
from realgap.robot import Robot
from realgap.worlds import Twin, Worlds
from realgap.worlds.urdf import to_urdf
from realgap.worlds.urdf_notes import best_values, in_urdf

DRAWS = 1000
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n")  # a spreadsheet would run a cell that starts so


@dataclass(frozen=True)
class Handover:
    """The files that were written for other trainers, and what they could not hold."""

    files: tuple[Path, ...]
    notes: tuple[str, ...]  # what the URDF lacks


def write_handover(twin: Twin | Robot, folder: str | Path, *, seed: int = 0) -> Handover:
    """Write `twin.urdf` with its meshes, `spread.csv` and `spread.json` into a folder."""
    twin, folder = Twin.of(twin), Path(folder)
    urdf, best = to_urdf(twin), best_values(twin)
    drawn = Worlds(twin.robot, twin.spread.draw(DRAWS, seed=seed), count=DRAWS).values
    # A rule may also hold a parameter still, away from the value that the URDF has.
    columns = {n: v for n, v in drawn.items() if not np.allclose(v, best[n], 1e-9, 1e-18)}
    notes = urdf.notes
    if not columns:
        notes += ("Nothing varies in this spread, so spread.csv is empty. Add [randomize].",)
    units = {name: parameter.unit for name, parameter in twin.spread.parameters.items()}
    model = Worlds(twin.robot, twin.spread.best).model_of(0)
    document = {
        "origin": twin.origin,
        "draws": DRAWS,
        "seed": seed,
        "parameters": {
            name: {"unit": units[name], **_range(best[name], values)}
            for name, values in columns.items()
        },
        "not_in_urdf": {
            "parameters": {
                name: {"unit": units[name], "best": value}
                for name, value in best.items()
                if not in_urdf(twin, name) and (value or name in columns)
            },
            "actuators": dict(_actuator(model, i) for i in range(model.nactuator)),
            "timestep": model.opt.timestep,
            "gravity": model.opt.gravity,
            "notes": urdf.notes,
        },
    }
    contents: dict[str, str | bytes] = {**urdf.assets, "twin.urdf": urdf.text}
    contents["spread.csv"] = _table(columns)
    with files.together(folder):
        for name, content in contents.items():
            files.write(folder / name, content)
        files.store(folder / "spread.json", "spread", document)
    written = ("twin.urdf", "spread.csv", "spread.json", *urdf.assets)
    return Handover(tuple(folder / name for name in written), notes)


def _range(best: float, values: Array) -> dict[str, Any]:
    """The middle 90 %. It has no factors where the best value is 0, or the sign changes."""
    ends = np.quantile(values, [0.05, 0.95])
    scales = best != 0 and (ends * best >= 0).all()
    return {
        "best": best,
        "low": ends[0],
        "high": ends[1],
        "scale": np.sort(ends / best) if scales else None,
        "add": ends - best,
    }


def _actuator(model: mujoco.MjModel, index: int) -> tuple[str, dict[str, Any]]:
    """The best world's drive: at its joint, force = per_ctrl·ctrl − kp·position − kd·velocity."""
    actuator = model.actuator(index)
    on_joint = actuator.trntype[0] == mujoco.mjtTrn.mjTRN_JOINT
    gear = actuator.gear[0] if on_joint else 1.0
    gains = actuator.biasprm[1:3] * (actuator.biastype[0] == mujoco.mjtBias.mjBIAS_AFFINE)
    kp, kd = 0.0 - gear**2 * gains
    return actuator.name, {
        "joint": model.joint(actuator.trnid[0]).name if on_joint else None,
        "per_ctrl": gear * actuator.gainprm[0],
        "kp": kp,
        "kd": kd,
        "armature": gear**2 * model.actuator_armature[index],
    }


def _table(columns: Named) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    if columns:
        writer.writerow("'" * name.startswith(_FORMULA) + name for name in columns)
        writer.writerows(np.column_stack(list(columns.values())).tolist())
    return text.getvalue()
