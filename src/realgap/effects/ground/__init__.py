"""Tyres, steering and contacts."""
