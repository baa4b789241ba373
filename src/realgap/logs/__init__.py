"""Recordings, and the logs that they become once their columns have the robot's names."""

from realgap.logs.log import Log, Logs, Series, Stretch
from realgap.logs.readers.reading import read_recording
from realgap.logs.recording import Column, Episode, Recording

__all__ = ["Column", "Episode", "Log", "Logs", "Recording", "Series", "Stretch", "read_recording"]
