"""Mistakes that the logs would not show, so that silence is not taken for a clean bill."""

from collections.abc import Iterator

from realgap.identification.checks.finding import Finding, Remap
from realgap.identification.checks.judge import Judge
from realgap.identification.checks.mistake import ODDS
from realgap.identification.checks.reading import Axis, Reading


def open_questions(judge: Judge) -> Iterator[Finding]:
    """A mistake is open if making it would cost less than the odds against it."""
    now = judge.cost(Reading())
    for axis in judge.torques.axes:
        for kind, case, readings in _cases(axis):
            if min(map(judge.cost, readings)) < now + ODDS:
                message = (
                    f"The logs would look much the same {case}. Make sure of that on the robot."
                )
                yield Finding(kind, f"joint.{axis.joint}", "note", message)


def _cases(axis: Axis) -> Iterator[tuple[str, str, list[Reading]]]:
    def changed(name: str, factor: float = 1, offset: float = 0) -> Reading:
        return Reading().changed(name, factor, offset)

    reversed_ = Reading({name: Remap(name, -1) for name in axis.signals.values()})
    yield "sign", "with all of the joint's signals reversed", [reversed_]
    if not axis.slides:
        moved = [changed(axis.signals["position"], offset=offset) for offset in (0.5, -0.5)]
        yield "offset", "with the joint's zero 0.5 rad off", moved
    for torque in axis.having("torque"):
        scaled = [changed(torque, factor) for factor in (5, 0.2)]
        yield "gain", "with the motor five times stronger or weaker", scaled
        yield "delay", "with the command 60 ms earlier", [Reading(lags={torque: -0.06})]
