"""How far each fault of a camera can go before a locator fails."""
