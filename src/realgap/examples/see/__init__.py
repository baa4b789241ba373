"""The gripper of `grasp`, which finds its object with a camera; its robot is simulated."""

BORROWED = {"grasp": ("gripper.xml", "carrying.py", "probing.py", "softness.py", "teacher.py")}
"""Files of another example, which a copy of this one gets too."""
