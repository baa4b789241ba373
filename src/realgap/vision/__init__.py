"""Synthetic pictures, and locators that are trained on them."""
