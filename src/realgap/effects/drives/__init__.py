"""Motors, gears and joints."""
