"""Records what Numba and CuPy launch on their own GPU, without changing it."""
