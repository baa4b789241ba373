"""Flat scans and occupancy maps as walls on a floor."""
