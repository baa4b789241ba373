"""Grey and black boxes: networks that are trained on logs, and run as effects."""
