"""Work that repeats: each cycle's time, fill, smoothness and effort, and two operators compared."""
