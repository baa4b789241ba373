"""Robot models, and the signals that command and measure them."""

from realgap.robot.importing import read_model
from realgap.robot.model import Model
from realgap.robot.robot import Command, Robot

__all__ = ["Command", "Model", "Robot", "read_model"]
