"""Things that happen in the middle of an episode."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from realgap import plugins
from realgap.arrays import Array
from realgap.errors import InputError, at, choices
from realgap.parameters import Randomness, Uniform
from realgap.parameters.distributions import is_number, parse_distribution
from realgap.parameters.names import matches, select, split, whole
from realgap.worlds.assembly import Assembly

MOST_EVENTS = 100


class _Kind(NamedTuple):
    on: str  # what it acts on, in words
    size: float | None  # None where the user must give one
    lasts: float  # s


KINDS = {
    "push": _Kind("bodies and joints", None, 0.1),
    "dropped_payload": _Kind("bodies", None, np.inf),
    "weak_motor": _Kind("actuators", 0.5, np.inf),
    "stuck_motor": _Kind("actuators", 1.0, np.inf),
    "frozen_sensor": _Kind("measurements", 0.0, 0.2),
    "covered_sensor": _Kind("measurements", 0.0, 0.2),
    "lost_link": _Kind("links", 1.0, 0.1),
    "slippery_patch": _Kind("parts with a `contact` or `tyre` effect", 0.2, 1.0),
    "misread_sensor": _Kind("measurements", None, np.inf),
    "wrong_command": _Kind("actuators", None, np.inf),
    "swapped_sensors": _Kind("measurements", 0.0, np.inf),
    "swapped_motors": _Kind("actuators", 0.0, np.inf),
    "slow_loop": _Kind("links", 2.0, np.inf),
    "change": _Kind("parameters", None, np.inf),
}
MISTAKES = ("misread_sensor", "wrong_command", "swapped_sensors", "swapped_motors", "slow_loop")
_USUAL_TIME = (0.2, 0.6)  # shares of the episode


@dataclass(frozen=True)
class Event:
    """`size`, `time` and `lasts` are numbers, or distributions such as `{"uniform": [1, 2]}`."""

    kind: str  # one of KINDS
    on: str = "*"  # of several matches, each episode picks one; a change or a patch takes all
    _: KW_ONLY
    size: Any = None
    time: Any = None  # s; by default from a fifth to three fifths of the episode
    lasts: Any = None  # s
    chance: float = 1.0  # that it happens in an episode
    over: float = 0.0  # s that a change, a weak motor or a patch takes to set in
    how: str = "scale"  # a change, a misread sensor or a wrong command may also "add" or "set"
    other: str = ""  # what a swap exchanges `on` with
    area: str = ""  # of the site: it acts only while the robot is there, by default at any time
    train: bool = True  # false keeps it for stress tests
    direction: tuple[float, float, float] | None = None  # of a push; by default any level one

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            hint = choices(self.kind, KINDS, "The kinds")
            raise InputError(f'there is no kind of event "{self.kind}". {hint}')
        if self.size is None and KINDS[self.kind].size is None:
            raise InputError(f"a {self.kind} needs a size.")
        for name in ("size", "time", "lasts"):
            if (given := getattr(self, name)) is not None:
                with at(name):
                    middle = parse_distribution(given).at(np.zeros(1))[0]
                if middle < 0 and not (name == "size" and self._signed):
                    raise InputError(f"{name} cannot be negative.")
        if not (0 <= self.chance <= 1 and self.over >= 0):
            raise InputError("chance must be from 0 to 1, and over 0 or more.")
        if self.how not in ("scale", "add", "set"):
            raise InputError('how must be "scale", "add" or "set".')
        self._check_kind()
        if (way := self.direction) is not None:
            if not (len(way) == 3 and all(map(is_number, way)) and any(way)):
                raise InputError("direction must be three numbers, not all 0.")
            object.__setattr__(self, "direction", tuple(way))

    def _check_kind(self) -> None:
        takes = {
            "how": ("change", "misread_sensor", "wrong_command"),
            "over": ("change", "weak_motor", "slippery_patch"),
            "direction": ("push",),
            "other": ("swapped_sensors", "swapped_motors"),
        }
        for key, kinds in takes.items():
            if getattr(self, key) != getattr(Event, key) and self.kind not in kinds:
                raise InputError(f"{key} is only for a {' or a '.join(kinds)}.")
        is_share = self.kind in ("weak_motor", "stuck_motor", "lost_link", "slippery_patch")
        if is_share and is_number(self.size) and self.size > 1:
            raise InputError(f"the size of a {self.kind} is the share that is left, at most 1.")
        if self.kind == "change" and self.how == "scale" and is_number(self.size) and self.size < 0:
            raise InputError('a factor cannot be negative. To subtract, give how = "add".')

    def __str__(self) -> str:
        return (
            self.kind.replace("_", " ")
            + f" on {self.on}" * (self.on != "*")
            + f" and {self.other}" * bool(self.other)
            + f" in {self.area}" * bool(self.area)
        )

    @property
    def _signed(self) -> bool:
        return self.kind in ("push", "covered_sensor", "misread_sensor", "wrong_command", "change")

    def targets(self, assembly: Assembly) -> list[str]:
        """The parts, signals or parameters that `on` names."""
        areas = [split(n).owner for n in assembly.parameters if matches("area.*.yaw", n)]
        if self.area and self.area not in areas:
            hint = choices(self.area, areas, "Its areas") if areas else "Name it in [site.areas]."
            raise InputError(f'the site has no area "{self.area}". {hint}')
        if self.kind == "change":
            return select(self.on, assembly.parameters)
        robot, what = assembly.robot, KINDS[self.kind].on
        masses = [n.removesuffix(".mass") for n in assembly.parameters if matches("body.*.mass", n)]
        valid = {
            "bodies": masses,
            "bodies and joints": [*masses, *(f"joint.{j}" for j in robot.model.names("joint"))],
            "actuators": [f"actuator.{name}" for name in assembly.actuators.values()],
            "measurements": list(dict.fromkeys(map(whole, robot.reported))),
            "links": ["*"],
        }.get(what)
        if valid is None:
            grips = (n for n in assembly.parameters if n.endswith((".contact_friction", ".grip")))
            valid = [name.rpartition(".")[0] for name in grips]
        if self.kind == "push" and self.on == "*":
            valid = masses
        if self.kind.startswith("swapped") and self.other not in valid:
            raise InputError(f"a swap needs `other`. {choices(self.other, valid, f'The {what}')}")
        if found := [name for name in valid if matches(self.on, name)]:
            return found
        hint = "It takes no `on`." if what == "links" else choices(self.on, valid, f"The {what}")
        raise InputError(f'a {self.kind} cannot act on "{self.on}". {hint}')

    def draw(self, assembly: Assembly, seconds: float, randomness: Randomness) -> "Incident":
        kind, targets = KINDS[self.kind], tuple(self.targets(assembly))

        def drawn(name: str, usual: Any) -> Array:
            given = usual if getattr(self, name) is None else getattr(self, name)
            if isinstance(given, int | float):
                return np.full(len(randomness.keys), float(given))
            return parse_distribution(given).at(randomness.normal(name))

        direction = np.tile(self.direction or (1.0, 0, 0), (len(randomness.keys), 1))
        if self.kind == "push" and not self.direction and targets[0].startswith("body."):
            heading = randomness.uniform("heading", -np.pi, np.pi)
            direction = np.stack([np.cos(heading), np.sin(heading), 0 * heading], axis=1)
        picks = len(targets) > 1 and self.kind not in ("change", "slippery_patch")
        size, always = drawn("size", kind.size), np.full(len(randomness.keys), self.chance > 0)
        return Incident(
            self,
            targets,
            randomness.uniform("happens") < self.chance if 0 < self.chance < 1 else always,
            drawn("time", 0 if self.area else Uniform(*(s * seconds for s in _USUAL_TIME))).clip(0),
            drawn("lasts", np.inf if self.area else kind.lasts).clip(0),
            size if self._signed else size.clip(0),
            (randomness.uniform("which") * len(targets)).astype(int) if picks else always * 0 - 1,
            direction / np.linalg.norm(direction, axis=1, keepdims=True),
        )


def parse_event(entry: Any) -> Event:
    if not isinstance(entry, dict):
        raise InputError(f"expected a table, not {entry!r}.")
    plugins.check_settings(Event, entry)
    return Event(**entry)


@dataclass(frozen=True)
class Incident:
    """An event as it falls in each world. The arrays have the worlds on their first axis."""

    event: Event
    targets: tuple[str, ...]
    happens: Array
    time: Array
    lasts: Array
    size: Array
    which: Array  # the target's index; -1 for all
    direction: Array  # (world, 3)

    def __getitem__(self, rows: Any) -> "Incident":
        arrays: dict[str, Any] = {f.name: getattr(self, f.name)[rows] for f in fields(self)[2:]}
        return replace(self, **arrays)

    def hits(self) -> Sequence[tuple[str, Array]]:
        """Each target, and the worlds in which it is hit."""
        return [
            (target, self.happens & ((self.which == i) | (self.which < 0)))
            for i, target in enumerate(self.targets)
        ]

    def fixed(self, world: int) -> Event:
        """The event that always goes as it did in one world."""
        on = self.targets[self.which[world]] if self.which[world] >= 0 else self.event.on
        lasts, aimed = float(self.lasts[world]), self.event.kind == "push"
        return replace(
            self.event,
            on=on,
            size=float(self.size[world]),
            time=float(self.time[world]),
            lasts=lasts if np.isfinite(lasts) else None,
            chance=1.0,
            direction=tuple(self.direction[world].tolist()) if aimed else None,
        )
