"""What a real camera does to an ideal picture."""
