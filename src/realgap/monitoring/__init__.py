"""Back from the robot: why a run failed, how real trials went, and whether the twin still holds."""

from typing import TYPE_CHECKING

from realgap import extras

if TYPE_CHECKING:
    from realgap.monitoring.attempting import attempts
    from realgap.monitoring.cycles.comparing import Operators, compare_operators
    from realgap.monitoring.cycles.scoring import Shift, score_cycles
    from realgap.monitoring.cycles.work import Work
    from realgap.monitoring.diagnosing import Diagnosis, diagnose
    from realgap.monitoring.fleet.fitting import fit_fleet
    from realgap.monitoring.fleet.result import Fleet
    from realgap.monitoring.repairing import Repair, repair
    from realgap.monitoring.watching import Watched, watch

__all__ = [
    "Diagnosis",
    "Fleet",
    "Operators",
    "Repair",
    "Shift",
    "Watched",
    "Work",
    "attempts",
    "compare_operators",
    "diagnose",
    "fit_fleet",
    "repair",
    "score_cycles",
    "watch",
]

# Imported on first use, since every project needs `Work` and few commands the rest.
_HOMES = {
    "attempting": ("attempts",),
    "cycles.comparing": ("Operators", "compare_operators"),
    "cycles.scoring": ("Shift", "score_cycles"),
    "cycles.work": ("Work",),
    "diagnosing": ("Diagnosis", "diagnose"),
    "fleet.fitting": ("fit_fleet",),
    "fleet.result": ("Fleet",),
    "repairing": ("Repair", "repair"),
    "watching": ("Watched", "watch"),
}

__getattr__, __dir__ = extras.on_first_use(__name__, _HOMES)
