"""Log files of every supported format, read into one shape: a `Recording`."""
