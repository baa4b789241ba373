"""A delivery robot with a LiDAR, among the guests and habits of a simulated hotel."""
