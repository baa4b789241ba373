"""Files of tracks, and the tables that staff keep of what was where and when."""

from realgap.people.readers.reading import read_tracks

__all__ = ["read_tracks"]
