"""Messages that are late, lost or few."""
