"""The `realgap` command."""

from realgap.cli.main import main

__all__ = ["main"]
