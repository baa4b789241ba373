"""Commands for the next experiment."""
