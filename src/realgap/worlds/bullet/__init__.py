"""Bullet as a second engine behind `Worlds`."""
