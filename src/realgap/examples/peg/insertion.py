"""The task: put the peg into a hole whose place is only roughly known, without forcing it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

import realgap as rg
from realgap.parameters import Randomness

Signals = Mapping[str, Any]  # (world,) by name

FORCE = "mount.wrist.force"  # on the tool, from the gantry: pressing down is negative
TIP = "body.peg.position"  # the truth, from the middle of the hole's mouth
MM = 0.001


@dataclass(frozen=True, kw_only=True)
class Insert(rg.Task):
    """The cell is told where the hole is, up to `offset` wrong, and starts above that place.

    The policy sees only how far it has moved from there. So it cannot learn where the socket
    stands in the cell, and must find it by touch each time.
    """

    method: ClassVar = "ppo"
    smooth_starts: ClassVar = False  # a start and its goal must move together
    offset: float = 0.003  # m; starts lie evenly over a disc of this radius
    height: float = 0.002  # m, of the start above the socket
    depth: float = 0.02  # m, that the tip must reach
    most_force: float = 40.0  # N at the wrist, at any physics step

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.offset >= 0 and min(self.height, self.depth, self.most_force) > 0):
            raise rg.InputError(
                "height, depth and most_force must be above 0, and offset 0 or more."
            )

    @property
    def reads(self) -> tuple[str, ...]:
        return (TIP,)

    @property
    def peaks(self) -> tuple[str, ...]:
        return tuple(f"{FORCE}[{axis}]" for axis in "xyz")

    @property
    def given(self) -> Mapping[str, str]:
        return {"goal.hole[x]": "m", "goal.hole[y]": "m"}

    def start(self, randomness: Randomness) -> Signals:
        apart = self.offset * np.sqrt(randomness.uniform("apart"))
        side = randomness.uniform("side", 0, 2 * np.pi)
        x, y = apart * np.cos(side), apart * np.sin(side)
        return {
            "goal.hole[x]": x,
            "goal.hole[y]": y,
            "joint.x.position": x,
            "joint.y.position": y,
            "joint.z.position": self.height,
        }

    def observe(self, measured: Signals, previous: Signals) -> Signals:
        height = measured["joint.z.position"]
        return {
            **{f"moved {a}": moved(measured, a) / (3 * MM) for a in "xy"},
            "height": height / self.depth,
            "height at the mouth": rg.namespace(height).tanh(height / (3 * MM)),
            **{f"speed {a}": measured[f"joint.{a}.velocity"] / (20 * MM) for a in "xyz"},
            **{f"force {a}": measured[f"{FORCE}[{a}]"] / 10 for a in "xyz"},
        }

    def force(self, state: Signals) -> Any:
        """No less than the largest force on the wrist since the policy's last step."""
        return sum(state[f"{name}.peak"] ** 2 for name in self.peaks) ** 0.5

    def reward(self, state: Signals, commands: Signals) -> Any:
        near = 1 / (1 + _aside(state) / (2 * MM))
        deep = ((self.height - state[f"{TIP}[z]"]) / (self.height + self.depth)).clip(0, 1)
        # A cost on every newton would teach it to hover.
        gentle = (2 - 2 * self.force(state) / self.most_force).clip(0, 1)
        return 0.15 * near + 0.45 * deep + 0.25 * self.achieved(state) + 0.15 * gentle

    def failed(self, state: Signals) -> Any:
        return self.force(state) > self.most_force

    def achieved(self, state: Signals) -> Any:
        # Beside the socket, the tip could be as low without being in the hole.
        within = _aside(state) < 2 * MM
        return within & (state[f"{TIP}[z]"] <= -self.depth)


def moved(measured: Signals, axis: str) -> Any:
    """By the encoder, from where the hole was said to be."""
    return measured[f"joint.{axis}.position"] - measured[f"goal.hole[{axis}]"]


def _aside(state: Signals) -> Any:
    """How far the tip is from the hole's axis."""
    x, y = state[f"{TIP}[x]"], state[f"{TIP}[y]"]
    return rg.namespace(x).hypot(x, y)
