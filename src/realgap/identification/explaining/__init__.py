"""Finding the physics that a model lacks."""
