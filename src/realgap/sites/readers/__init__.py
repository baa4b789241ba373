"""Scans, meshes, maps and city models, read into metres with z up."""
