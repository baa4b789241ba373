"""Which of a batch's fields Warp is given for each world, and the models that it cannot run."""

import dataclasses
import functools
import operator

import mujoco
import mujoco_warp
import numpy as np
from mujoco.batch import MODEL_FIELDS, Batch

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.progress import logger
from realgap.worlds.assembly import Assembly
from realgap.worlds.devices import CPU
from realgap.worlds.warp.device import WarpDevice
from realgap.worlds.warp.stepper import warp_model

_OWN = {
    f"{prefix}{field.name}": getattr(field.type, "shape", ())[:1] == ("*",)
    for prefix, kind in (("", mujoco_warp.Model), ("opt.", mujoco_warp.Option))
    for field in dataclasses.fields(kind)
}
"""Whether each field of Warp's model can differ between worlds."""
_OWN["opt.impratio"] = False  # Warp has it under another name
del _OWN["bvh_aabb"]  # the bodies' part follows their inertial frames, but Warp reads only meshes'
_KEPT = "which MuJoCo Warp keeps as the model has it"
_PLACING = {"body_pos", "body_quat", "geom_pos", "geom_quat"}


@functools.lru_cache(maxsize=64)
def require_model(assembly: Assembly, device: WarpDevice) -> None:
    try:
        warp_model(assembly.model, device.warp)
    except InputError as error:
        raise _refusal(assembly, device, f"MuJoCo Warp says: {error}") from None
    logger.info(f'Compiling for the device "{device.name}". A new model may take minutes.')
    if assembly.model.nhfield:
        logger.warning(
            "MuJoCo Warp finds fewer contacts with a height field than MuJoCo, and for a flat "
            f'shape other ones. Stress-test the policy on the device "{CPU}" too.'
        )


def fields_of(assembly: Assembly, batch: Batch, device: WarpDevice) -> dict[str, Array]:
    """The fields that the worlds have of their own, with the constants that follow from them."""
    found = {}
    for name in sorted(MODEL_FIELDS & _OWN.keys()):
        if (values := batch.expanded(name)) is None:
            continue
        if _OWN[name] and values.dtype.kind == "f":
            found[name] = values.astype(np.float32)
        elif (values != operator.attrgetter(name)(batch.model)).any():
            raise _refusal(assembly, device, _shared(assembly, batch, name))
    if found.keys() & _PLACING and batch.model.ngeom:  # Warp never moves what is fixed to the world
        places = {name: batch.bind(name) for name in ("geom_xpos", "geom_xquat")}
        batch.forward(stage=mujoco.mjtStage.mjSTAGE_POS)
        found |= {name: values.astype(np.float32) for name, values in places.items()}
    return found


def _shared(assembly: Assembly, batch: Batch, name: str) -> str:
    values = assembly.complete({}, batch.nsim)
    for effect in assembly.effects:
        if any(field.name == name for field in effect.fields(batch.model, values)):
            return f"the effect {type(effect).__name__} changes {name}, {_KEPT}"
    return f"its parameters change {name}, {_KEPT}"


def _refusal(assembly: Assembly, device: WarpDevice, cause: str) -> InputError:
    return InputError(
        f'{assembly.robot.model.name} cannot run on the device "{device.name}": {cause}. '
        f'Do without that, or use the device "{CPU}".'
    )
