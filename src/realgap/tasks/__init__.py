"""Tasks, policies, scenarios, and episodes of them."""

from realgap.tasks.balance import Balance
from realgap.tasks.controllers import EachWorld, Policy
from realgap.tasks.episodes import Episodes
from realgap.tasks.events import Event
from realgap.tasks.navigate import Navigate
from realgap.tasks.outcomes import Outcomes, run_episodes
from realgap.tasks.policy import LinearPolicy, NeuralPolicy, TrainedPolicy
from realgap.tasks.scenario import Scenario
from realgap.tasks.swing_up import SwingUp
from realgap.tasks.task import Task

__all__ = [
    "Balance",
    "EachWorld",
    "Episodes",
    "Event",
    "LinearPolicy",
    "Navigate",
    "NeuralPolicy",
    "Outcomes",
    "Policy",
    "Scenario",
    "SwingUp",
    "Task",
    "TrainedPolicy",
    "run_episodes",
]
