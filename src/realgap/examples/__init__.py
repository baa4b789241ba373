"""Bundled projects. They use the public API only."""
