"""The commands that begin with `site`."""
