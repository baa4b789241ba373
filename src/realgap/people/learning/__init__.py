"""From observations of a place to its patterns."""
