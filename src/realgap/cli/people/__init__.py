"""The commands that begin with `people`."""
