"""The project file, and the stages run from it."""

from realgap.project.loading import load
from realgap.project.project import Project
from realgap.project.recording import record
from realgap.project.stages import Run, run

__all__ = ["Project", "Run", "load", "record", "run"]
