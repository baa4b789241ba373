"""Rotors, drag and wind."""
