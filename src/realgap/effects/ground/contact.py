"""The friction and softness of whatever a body touches."""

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
    "contact_friction": ("friction", 0, "", 1e-5, 1.6),
    "contact_softness": ("solref", 0, "s", 1e-5, 2.0),
    "contact_damping": ("solref", 1, "", 1e-2, 1.5),
}


def _touching(model: mujoco.MjModel, body: str) -> tuple[Array, Array]:
    """The body's geoms that collide, and the explicit pairs that its geoms are in."""
    own = model.geom_bodyid == model.body(body).id
    collides = (model.geom_contype | model.geom_conaffinity) > 0
    paired = own[model.pair_geom1] | own[model.pair_geom2]
    return np.flatnonzero(own & collides), np.flatnonzero(paired)


@dataclass(frozen=True)
class Contact(OnBody):
    """MuJoCo's sliding friction, and the time constant and damping ratio of its `solref`.

    MuJoCo takes the larger friction of two shapes, so a slippery foot on an ordinary floor would
    not slip. This body's shapes therefore get priority, starting from what they had on the floor.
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
            geom, own = spec.geoms[index], model.geom(index)
            # Planes and height fields are the first types.
            floor = model.geom(fixed[model.geom_type[fixed].argmin()]) if len(fixed) else own
            if floor.priority[0] > own.priority[0]:
                own = floor
            elif floor.priority[0] < own.priority[0]:
                floor = own
            if min(own.solref[0], floor.solref[0]) <= 0:
                raise InputError("give solref as a time constant and a damping ratio, above 0.")
            mixes = model.geom_solmix[[own.id, floor.id]] + 1e-15
            share = mixes[0] / mixes.sum()
            geom.solref = share * own.solref + (1 - share) * floor.solref
            geom.solimp = share * own.solimp + (1 - share) * floor.solimp
            geom.friction = np.maximum(own.friction, floor.friction)
            geom.condim = max(own.condim[0], floor.condim[0])
            geom.priority = model.geom_priority[fixed].max(initial=own.priority[0] - 1) + 1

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
