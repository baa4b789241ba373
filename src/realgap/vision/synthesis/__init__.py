"""Labelled sets of rendered pictures."""
