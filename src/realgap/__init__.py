"""Measure the gap between a robot and its simulation, and close it."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from realgap.deployment import export
    from realgap.effects import Effect
    from realgap.errors import InputError
    from realgap.evaluation import stress, success_rate
    from realgap.identification import Experiment, check, compare, excite, fit, learn
    from realgap.monitoring import diagnose, repair, watch
    from realgap.parameters import Parameter, Spread
    from realgap.project import Project, load, run
    from realgap.robot import Robot, load_model
    from realgap.tasks import Event, Scenario, Task
    from realgap.training import PPO, CrossEntropy, imitate, train
    from realgap.worlds import Twin, Worlds

__all__ = [
    "PPO",
    "CrossEntropy",
    "Effect",
    "Event",
    "Experiment",
    "InputError",
    "Parameter",
    "Project",
    "Robot",
    "Scenario",
    "Spread",
    "Task",
    "Twin",
    "Worlds",
    "check",
    "compare",
    "diagnose",
    "excite",
    "export",
    "fit",
    "imitate",
    "learn",
    "load",
    "load_model",
    "repair",
    "run",
    "stress",
    "success_rate",
    "train",
    "watch",
]

# Imported on first use, so that `realgap --help` does not wait for MuJoCo.
_HOMES = {
    "deployment": ("export",),
    "effects": ("Effect",),
    "errors": ("InputError",),
    "evaluation": ("stress", "success_rate"),
    "identification": ("Experiment", "check", "compare", "excite", "fit", "learn"),
    "monitoring": ("diagnose", "repair", "watch"),
    "parameters": ("Parameter", "Spread"),
    "project": ("Project", "load", "run"),
    "robot": ("Robot", "load_model"),
    "tasks": ("Event", "Scenario", "Task"),
    "training": ("PPO", "CrossEntropy", "imitate", "train"),
    "worlds": ("Twin", "Worlds"),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"realgap.{home}"), name)
    if name in _HOMES or name in ("logs", "people", "report", "sensors", "sites", "vision"):
        return importlib.import_module(f"realgap.{name}")
    raise AttributeError(f"module 'realgap' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
