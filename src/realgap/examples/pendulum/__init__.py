"""A rotary pendulum whose robot is a simulated stand-in."""
