"""The test object that really deforms. No policy trains on it."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

import realgap as rg
from realgap.effects import Contact, OnBody
from realgap.parameters import Randomness

from .carrying import GRAVITY, PADS, Carry, Signals

MASS, HALF = 0.06, 0.0275  # kg and m, as in sponge.xml
# Each node's slides along x, y and z, by its corner of the block.
NODES = {
    (i, j, k): [f"foam_{i}_{j}_{k}_joint{ending}" for ending in ("", "_2", "_3")]
    for i, j, k in itertools.product((0, 1), repeat=3)
}


@dataclass(frozen=True)
class Marker(rg.Effect):
    """Ties the body `object` to the mean of the nodes, which MJCF cannot name."""

    def edit(self, spec: mujoco.MjSpec) -> None:
        for place, axis in enumerate("xyz"):
            tendon = spec.add_tendon(name=f"centre_{axis}")
            tendon.wrap_joint(f"object_{axis}", -1)
            for slides in NODES.values():
                tendon.wrap_joint(slides[place], 1 / len(NODES))
            tie = spec.add_equality(type=mujoco.mjtEq.mjEQ_TENDON, name1=tendon.name)
            tie.data[:], tie.solref[0], tie.solimp[:2] = 0, 0.002, 0.9999


@dataclass(frozen=True, kw_only=True)
class CarrySponge(Carry):
    """The same task and criterion, for an object that is eight bodies."""

    @property
    def reads(self) -> tuple[str, ...]:
        return ()

    def start(self, randomness: Randomness) -> Signals:
        rigid = super().start(randomness)
        centre = rigid["body.object.position[x]"] + 1j * rigid["body.object.position[y]"]
        turn = (rigid["body.object.orientation[w]"] + 1j * rigid["body.object.orientation[z]"]) ** 2
        moved = {("object_x", "object_y"): centre}
        for (i, j, _), (x, y, _) in NODES.items():
            moved[x, y] = centre + (turn - 1) * HALF * complex(2 * i - 1, 2 * j - 1)
        start = {"goal.heading": rigid["goal.heading"]}
        for (x, y), shift in moved.items():
            start |= {f"joint.{x}.position": shift.real, f"joint.{y}.position": shift.imag}
        return start

    def strength(self, state: Signals) -> Any:
        return self.bears + self.bears_weights * GRAVITY * MASS

    def lifted(self, state: Signals) -> Any:
        return state["body.object.position[z]"] - HALF


def with_sponge(gripper: rg.Twin) -> rg.Twin:
    """That gripper, with its own values and the spread of its pose estimate, before the foam."""
    rigid = gripper.robot
    effects = [
        Marker(),
        *(Contact(f"{pad}_skin") for pad in PADS),
        *(effect for effect in rigid.effects if not isinstance(effect, OnBody)),
    ]
    model = rg.read_model(Path(__file__).with_name("sponge.xml"))
    twin = rg.Twin.ideal(rg.Robot(model, rigid.commands, rigid.measurements, effects=effects))

    def carried(entries: Mapping[str, Any]) -> dict[str, Any]:
        kept = {n: entry for n, entry in entries.items() if not n.startswith("body.object.")}
        for pad in PADS:
            kept = {
                n.replace(f"{pad}.contact_fr", f"{pad}_skin.contact_fr"): e for n, e in kept.items()
            }
        return {n: entry for n, entry in kept.items() if n in twin.spread.parameters}

    old = gripper.spread
    spread = replace(
        twin.spread, best=carried(old.best), samples=carried(old.samples), rules=carried(old.rules)
    )
    return replace(twin, spread=spread)


def squashed(trace: Signals) -> Any:
    """By how much the foam is narrower between the jaws than at rest, in m, (world, step)."""
    sides = [
        np.mean(
            [trace[f"joint.{x}.position"] for (i, *_), (x, *_) in NODES.items() if i == side], 0
        )
        for side in (0, 1)
    ]
    return sides[0] - sides[1]
