"""What pictures show of the camera that took them."""
