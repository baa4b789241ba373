"""Back from the robot: why a run failed, how real trials went, and whether the twin still holds."""
