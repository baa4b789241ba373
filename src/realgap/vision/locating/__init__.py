"""Locators: networks that find one object in photos, and learn it from renders alone."""
