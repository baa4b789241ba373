"""The objects that cameras look for: read from a file, and made ready to render."""
