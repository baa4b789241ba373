"""The tasks that a project file can name."""

from realgap.tasks.balance import Balance
from realgap.tasks.swing_up import SwingUp
from realgap.tasks.task import Task

BUNDLED: dict[str, type[Task]] = {"balance": Balance, "swing_up": SwingUp}
