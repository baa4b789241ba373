"""From observations of a place to its patterns."""

from realgap.people.learning.learning import learn

__all__ = ["learn"]
