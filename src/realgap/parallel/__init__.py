"""Running independent pieces of work side by side: in this process, or on a Ray cluster."""
