"""A locator in a robot's loop."""
