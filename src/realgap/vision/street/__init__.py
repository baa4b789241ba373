"""A street with vehicles, people and weather, as a camera and a LiDAR see it."""
