"""Tasks, policies, and episodes of one on the other."""

from realgap.tasks.balance import Balance
from realgap.tasks.episodes import Outcomes, run_episodes
from realgap.tasks.policy import LinearPolicy, Policy
from realgap.tasks.task import Task

__all__ = ["Balance", "LinearPolicy", "Outcomes", "Policy", "Task", "run_episodes"]
