"""Log files of every supported format, read into one shape: a `Recording`."""

from realgap.logs.readers.reading import read_recording

__all__ = ["read_recording"]
