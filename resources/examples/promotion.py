# Python's float literals are float64, and they spread.
from numba import cuda


@cuda.jit
def fahrenheit(celsius, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = 1.8 * celsius[i] + 32.0
