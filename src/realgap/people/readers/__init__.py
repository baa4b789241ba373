"""Files of tracks, and the tables that staff keep of what was where and when."""

from realgap.people.readers.reading import read_tracks
from realgap.people.readers.staff import read_observations

__all__ = ["read_observations", "read_tracks"]
