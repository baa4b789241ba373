"""How renders differ from photos, and which settings would close the gap."""
