"""A published experiment on domain randomization, repeated."""
