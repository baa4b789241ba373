"""The friction and softness of whatever a body touches."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.effects.part import OnBody, Parts
from realgap.errors import InputError
from realgap.parameters import Parameter
from realgap.parameters.distributions import Times
from realgap.robot.effect import Field

# quantity: (field of a geom or pair, its column, unit, least value, prior's factor)
_QUANTITIES = {
    "contact_friction": ("friction", 0, "", 1e-3, 1.6),  # near 0, a contact throws its body off
    "contact_softness": ("solref", 0, "s", 1e-5, 2.0),
    "contact_damping": ("solref", 1, "", 1e-2, 1.5),
}


def _touching(model: mujoco.MjModel, body: str) -> tuple[Array, Array]:
    """The body's geoms that collide, and the explicit pairs that its geoms are in."""
    own = model.geom_bodyid == model.body(body).id
    collides = (model.geom_contype | model.geom_conaffinity) > 0
    paired = own[model.pair_geom1] | own[model.pair_geom2]
    return np.flatnonzero(own & collides), np.flatnonzero(paired)


def _contact_between(model: mujoco.MjModel, *geoms: int) -> mujoco.MjContact:
    """How MuJoCo mixes the settings of two geoms, found by letting two balls with them touch."""
    spec = mujoco.MjSpec()
    spec.option.fricmix, spec.option.solmix = model.opt.fricmix, model.opt.solmix
    for place, index in enumerate(geoms):
        body = spec.worldbody.add_body(pos=[place, 0, 0])
        body.add_freejoint()
        ball = body.add_geom(size=[1, 0, 0])
        for name in ("friction", "solref", "solimp", "condim", "priority"):
            setattr(ball, name, getattr(model, f"geom_{name}")[index])
    balls = spec.compile()
    data = mujoco.MjData(balls)
    mujoco.mj_fwdPosition(balls, data)
    return copy.copy(data.contact[0])


@dataclass(frozen=True)
class Contact(OnBody):
    """MuJoCo's sliding friction, and the time constant and damping ratio of its `solref`.

    By default MuJoCo takes the larger friction of two shapes, so a slippery foot would not slip.
    This body's shapes therefore get priority, starting from what they had on the floor.
    """

    @classmethod
    def targets(cls, parts: Parts) -> list[str]:
        bodies = [name for name in super().targets(parts) if parts.model.body(name).weldid[0]]
        return [name for name in bodies if any(map(len, _touching(parts.model, name)))]

    def edit(self, spec: mujoco.MjSpec) -> None:
        model = spec.compile()
        fixed = np.flatnonzero(model.body_weldid[model.geom_bodyid] == 0)
        fixed = fixed[(model.geom_contype | model.geom_conaffinity)[fixed] > 0]
        for index in _touching(model, self.body)[0]:
            # Planes and height fields are the first types.
            floor = fixed[model.geom_type[fixed].argmin()] if len(fixed) else index
            geom, contact = spec.geoms[index], _contact_between(model, index, floor)
            geom.friction, geom.condim = contact.friction[[0, 2, 3]], contact.dim
            geom.solref, geom.solimp = contact.solref, contact.solimp
            # Above 0 even with no floor, since a site may bring one.
            geom.priority = max(geom.priority, model.geom_priority[fixed].max(initial=0) + 1)
        model = spec.compile()
        geoms, pairs = _touching(model, self.body)
        if (model.geom_solref[geoms] <= 0).any() or (model.pair_solref[pairs] <= 0).any():
            raise InputError("give solref as a time constant and a damping ratio, both above 0.")

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        geoms, pairs = _touching(model, self.body)
        kind, first = ("pair", pairs[0]) if len(pairs) else ("geom", geoms[0])
        for name, (field, column, unit, low, factor) in _QUANTITIES.items():
            nominal = max(float(getattr(model, f"{kind}_{field}")[first, column]), low)
            yield Parameter(f"{self.stem}.{name}", nominal, unit, low, prior=Times(nominal, factor))

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        """Shapes that differ from the first keep their ratio to it."""
        geoms, pairs = _touching(model, self.body)
        for parameter, (field, column, *_) in zip(
            self.parameters(model), _QUANTITIES.values(), strict=True
        ):
            factor = parameters[parameter.name] / parameter.nominal
            for geom in geoms:
                yield Field(f"geom_{field}", (geom, column), factor, "times")
            for pair in pairs:  # a pair has a friction for each direction
                for place in (0, 1) if field == "friction" else (column,):
                    yield Field(f"pair_{field}", (pair, place), factor, "times")
