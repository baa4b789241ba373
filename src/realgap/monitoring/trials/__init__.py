"""Attempts on the robot: reading them, keeping them, and what they show."""
