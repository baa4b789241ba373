"""Running every check."""

from collections.abc import Iterable

from threadpoolctl import threadpool_limits

from realgap.errors import expect
from realgap.identification.checks.clocks import check_clocks
from realgap.identification.checks.conventions import check_conventions
from realgap.identification.checks.filtered import filter_logs
from realgap.identification.checks.finding import Finding
from realgap.identification.checks.frames import check_frames
from realgap.identification.checks.hidden import check_hidden
from realgap.identification.checks.masses import check_masses
from realgap.identification.checks.ranges import check_ranges, without_stuck
from realgap.identification.coverage import beyond, coverage_of
from realgap.identification.windows import require_signals
from realgap.logs import Log, Logs
from realgap.robot import Robot
from realgap.worlds.assembly import assemble
from realgap.worlds.reach import advice

_ORDER = {"error": 0, "warning": 1, "note": 2}


def check(robot: Robot, logs: Logs | Log | Iterable[Log] = ()) -> list[Finding]:
    """Look for mistakes in a robot's model and in how its logs are mapped, gravest first.

    An error would spoil a fit, and the evidence for it is clear. A warning is a doubt.
    """
    expect(robot, Robot, "A twin has one, as `twin.robot`.")
    logs, assembly = Logs.of(logs), assemble(robot)
    findings = [*check_masses(assembly), *check_clocks(logs.all)]
    findings += check_hidden(assembly) if logs.all else ()
    if any(log.stretches for log in logs.all) and robot.measurements:
        require_signals(robot, logs.all)
        with threadpool_limits(1):
            if filtered := filter_logs([without_stuck(log) for log in logs.all]):
                findings += check_conventions(assembly, filtered)
                findings += check_frames(assembly, filtered)
        findings += check_ranges(assembly, logs, findings)
        for log, found in beyond(robot, coverage_of(robot, logs.fit), logs.holdout):
            message = f"{log.path.name} goes beyond the logs to be fitted: {advice(found)}"
            findings.append(Finding("reach", found[0].signal, "warning", message))
    return sorted(findings, key=lambda finding: _ORDER[finding.severity])
