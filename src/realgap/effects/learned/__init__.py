"""A neural network as an effect. Using one needs no JAX; `realgap.learn` trains it."""
