"""The mistakes that can be made between a robot's signals and their names."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from realgap.errors import listed
from realgap.logs import Log, Series, Stretch
from realgap.monitoring.causes import from_the_start
from realgap.parameters.names import split, whole
from realgap.robot import Robot
from realgap.robot.signals import COMMANDS
from realgap.tasks import Event
from realgap.worlds.assembly import assemble

UNITS = (180 / math.pi, math.pi / 180, 1000.0, 0.001, 1 / (2 * math.pi), 30 / math.pi)
_NEIGHBOURS = 3  # among many joints, only those this close in order are tried for a swap


@dataclass(frozen=True)
class Wiring:
    """Each signal in `reads` holds `factor` × another's true value + `offset`."""

    kind: str
    reads: Mapping[str, str]
    factor: float = 1.0
    offset: float = 0.0

    @property
    def name(self) -> str:
        parts = dict.fromkeys(f"{split(n).kind}.{split(n).owner}" for n in self.reads)
        return next(iter(self.reads)) if len(self.reads) == 1 else listed(parts)

    def __str__(self) -> str:
        verb = "is" if len(self.reads) == 1 else "are"
        claim = {
            "order": "swapped",
            "sign": "of the wrong sign",
            "offset": f"off by {self.offset:+.3g}",
        }.get(self.kind, f"{self.factor:.4g} times the true value")
        return f"{listed(self.reads)} {verb} {claim}"

    def undone(self, log: Log) -> Log:
        def mended(signals: Mapping[str, Series]) -> dict[str, Series]:
            moved = {true: signals[name] for name, true in self.reads.items() if name in signals}
            return {**signals} | {
                name: Series(s.time, (s.values - self.offset) / self.factor)
                for name, s in moved.items()
            }

        def edit(stretch: Stretch) -> Stretch:
            return replace(
                stretch,
                commands=mended(stretch.commands),
                measurements=mended(stretch.measurements),
            )

        return log.edited(edit)

    def events(self, robot: Robot, logged: bool = True) -> tuple[Event, ...]:
        """A command that is `logged` too large reaches its motor too small."""
        actuators = {c: f"actuator.{name}" for c, name in assemble(robot).actuators.items()}
        found = []
        for name, true in self.reads.items():
            on, is_command = actuators.get(name, whole(name)), name in actuators
            if name != true:
                kind = "swapped_motors" if is_command else "swapped_sensors"
                found += [from_the_start(kind, on, other=actuators.get(true, whole(true)))] * (
                    name < true
                )
            else:
                size = self.offset or (1 / self.factor if is_command and logged else self.factor)
                kind, how = (
                    "wrong_command" if is_command else "misread_sensor",
                    "add" if self.offset else "scale",
                )
                found.append(from_the_start(kind, on, size, how=how))
        return tuple({str(event): event for event in found}.values())


def by_part(signals: Sequence[str]) -> list[list[str]]:
    """The signals of each joint, and the components of each vector."""
    groups: dict[str, list[str]] = {}
    for name in signals:
        groups.setdefault(
            split(name).owner if split(name).kind == "joint" else whole(name), []
        ).append(name)
    return list(groups.values())


def signal_sets(signals: Sequence[str]) -> list[tuple[str, ...]]:
    """Those that one mistake may concern: a signal, a joint, a quantity of all joints, or all."""
    joints = [name for name in signals if name.startswith("joint.")]
    alike = [[n for n in joints if split(n).quantity == q] for q in ("position", "velocity")]
    found = (*by_part(signals), *([name] for name in joints), *alike, joints)
    return [names for names in dict.fromkeys(map(tuple, found)) if names]


def scalings(signals: Sequence[str], kind: str, factors: Sequence[float]) -> Iterator[Wiring]:
    for names, factor in itertools.product(signal_sets(signals), factors):
        if not any(split(name).quantity == "orientation" for name in names):
            yield Wiring(kind, {name: name for name in names}, factor)


def swaps(signals: Sequence[str], singly: bool = False) -> Iterator[Wiring]:
    """Of two joints or actuators with the same signals; with `singly`, of any two signals."""
    scalars = [name for name in signals if not split(name).component]
    parts = [[name] for name in scalars] if singly else by_part(scalars)
    for (i, one), (k, other) in itertools.combinations(enumerate(parts), 2):
        one, other = (sorted(part, key=lambda name: (_role(name), name)) for part in (one, other))
        alike = singly or list(map(_role, one)) == list(map(_role, other))
        if alike and k - i <= _NEIGHBOURS:
            yield Wiring("order", dict(zip(one + other, other + one, strict=True)))


def _role(signal: str) -> str:
    """Any two commands may be swapped, and two measurements of one quantity."""
    quantity = split(signal).quantity
    return "command" if quantity in COMMANDS else quantity
