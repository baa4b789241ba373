"""The gripper of `grasp`, which finds its object with a camera; its robot is simulated."""
