"""A neural network as an effect. Using one needs no JAX; `realgap.fit_boxes` trains it."""
