"""The motion that logs cover, and other logs that leave it."""

from collections.abc import Iterator, Mapping, Sequence

from realgap.logs import Log
from realgap.logs.log import samples
from realgap.robot import Robot
from realgap.worlds.reach import Excursion, excursions


def coverage_of(robot: Robot, logs: Sequence[Log]) -> dict[str, tuple[float, float]]:
    """The least and greatest value of each command and measurement."""
    logged = {name: samples(logs, name) for name in (*robot.command_names, *robot.measurements)}
    return {name: (float(v.min()), float(v.max())) for name, v in logged.items() if len(v)}


def beyond(
    robot: Robot, coverage: Mapping[str, tuple[float, float]], logs: Sequence[Log]
) -> Iterator[tuple[Log, tuple[Excursion, ...]]]:
    """Each log that leaves `coverage`, and where it does."""
    for log in logs:
        if found := excursions(robot, coverage, {name: samples([log], name) for name in coverage}):
            yield log, found
