"""The commands that begin with `vision`."""
