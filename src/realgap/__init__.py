"""Measure the gap between a robot and its simulation, and close it."""

from typing import TYPE_CHECKING

from realgap import extras

if TYPE_CHECKING:
    from realgap.arrays import namespace
    from realgap.deployment import export
    from realgap.effects import Effect
    from realgap.errors import InputError
    from realgap.evaluation import stress, success_rate
    from realgap.identification import Experiment, check, compare, excite, fit, fit_boxes
    from realgap.monitoring import diagnose, repair, watch
    from realgap.parallel.connecting import on_ray
    from realgap.parameters import Parameter, Spread
    from realgap.project import Project, load, run
    from realgap.robot import Robot, read_model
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
    "fit_boxes",
    "imitate",
    "load",
    "namespace",
    "on_ray",
    "read_model",
    "repair",
    "run",
    "stress",
    "success_rate",
    "train",
    "watch",
]

# Imported on first use, so that `realgap --help` does not wait for MuJoCo.
_HOMES = {
    "arrays": ("namespace",),
    "deployment": ("export",),
    "effects": ("Effect",),
    "errors": ("InputError",),
    "evaluation": ("stress", "success_rate"),
    "identification": ("Experiment", "check", "compare", "excite", "fit", "fit_boxes"),
    "monitoring": ("diagnose", "repair", "watch"),
    "parallel.connecting": ("on_ray",),
    "parameters": ("Parameter", "Spread"),
    "project": ("Project", "load", "run"),
    "robot": ("Robot", "read_model"),
    "tasks": ("Event", "Scenario", "Task"),
    "training": ("PPO", "CrossEntropy", "imitate", "train"),
    "worlds": ("Twin", "Worlds"),
    **dict.fromkeys(("logs", "people", "report", "sensors", "sites", "vision"), ()),
}

__getattr__, __dir__ = extras.on_first_use(__name__, _HOMES)
