"""Mistakes in a project that a fit would hide in wrong parameters."""
