"""Policies and twins on their way out: to the robot, and to other trainers."""
