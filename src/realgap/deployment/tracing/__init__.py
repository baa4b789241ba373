"""Turning NumPy code into an ONNX graph, by running it on arrays of symbols."""
