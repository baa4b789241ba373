"""How people use a place: learned from observations, and simulated."""
