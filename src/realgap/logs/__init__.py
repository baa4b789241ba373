"""Recordings, and the logs that they become once their columns have the robot's names."""

from realgap.logs.log import Log, Logs, Series, Stretch
from realgap.logs.mapping import read_log
from realgap.logs.readers import read_recording
from realgap.logs.recording import Column, Episode, Recording
from realgap.logs.source import Source

__all__ = [
    "Column",
    "Episode",
    "Log",
    "Logs",
    "Recording",
    "Series",
    "Source",
    "Stretch",
    "read_log",
    "read_recording",
]
