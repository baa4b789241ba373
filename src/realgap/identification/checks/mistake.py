"""One mistake that might have been made in mapping joints, with the way to undo it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from realgap.errors import listed
from realgap.identification.checks.reading import Axis, Reading

ODDS = 5.0  # nats against any one mistake having been made
MEASURED, COMMANDED = ("position", "velocity"), ("torque", "target", "target_velocity")
PLACES = ("position", "target")


@dataclass(frozen=True)
class Mistake:
    kind: str
    names: tuple[str, ...]  # one for each finding
    joints: tuple[str, ...]
    signals: tuple[str, ...]
    claim: str  # with `{size}` and `{inverse}`
    undo: Callable[[Reading, float], Reading]
    sizes: Sequence[float] = (0.0,)  # to try; the best of several is refined
    odds: float = ODDS

    @property
    def is_vague(self) -> bool:
        """A unit with no name, whose size is only estimated."""
        return self.kind == "unit" and "{inverse}" in self.claim

    def says(self, size: float) -> str:
        inverse = 1 / size if size else 0
        return self.claim.replace("{size}", f"{size:.3g}").replace("{inverse}", f"{inverse:.3g}")


def mistake_in(
    axes: Sequence[Axis],
    kind: str,
    signals: Sequence[str],
    claim: str,
    undo: Callable[[Reading, float], Reading],
    sizes: Sequence[float] = (0.0,),
    odds: float = ODDS,
) -> Mistake:
    """A mistake in some signals of each of some joints. A finding names the narrowest it can."""
    own = {axis.joint: [name for name in axis.signals.values() if name in signals] for axis in axes}
    names = tuple(
        found[0] if len(found) == 1 else f"joint.{j}" for j, found in own.items() if found
    )
    subject = (
        listed(signals)
        if len(signals) <= 4
        else f"{listed(signals[:3])} and {len(signals) - 3} more"
    )
    return Mistake(
        kind,
        names,
        tuple(j for j in own if own[j]),
        tuple(signals),
        f"{subject}: {claim}",
        undo,
        sizes,
        odds + (len(axes) > 1),
    )


def scaling(
    names: Sequence[str], factor: float | None = None
) -> Callable[[Reading, float], Reading]:
    def undo(reading: Reading, size: float) -> Reading:
        for name in names:
            reading = reading.changed(name, factor or size)
        return reading

    return undo


def signal_sets(axes: Sequence[Axis], choices: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """The distinct, non-empty sets of signals that have these roles."""
    found = (tuple(name for axis in axes for name in axis.having(*roles)) for roles in choices)
    return [names for names in dict.fromkeys(found) if names]
