"""How scenes vary in looks, as named parameters of a spread."""
