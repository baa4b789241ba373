"""MuJoCo Warp and JAX as a back end of `Worlds`, on a GPU or on the CPU."""
