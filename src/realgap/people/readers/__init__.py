"""Files of tracks, and the tables that staff keep of what was where and when."""
