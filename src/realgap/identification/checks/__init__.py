"""Mistakes in a project that a fit would hide in wrong parameters."""

from realgap.identification.checks.checking import check
from realgap.identification.checks.finding import Finding, Remap

__all__ = ["Finding", "Remap", "check"]
