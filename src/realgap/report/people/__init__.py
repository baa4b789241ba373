"""Pages and pictures of how people use a place."""
