"""Kernels with limits that the everyday ones do not reach."""
from numba import cuda, float32


@cuda.jit
def one_thread(x, out):
    total = float32(0)
    for i in range(x.size):
        total += x[i]
    out[0] = total


@cuda.jit
def powers(x, modulus, out):
    i = cuda.grid(1)
    value = 1
    for k in range(64):
        value = value * (x[i] + k) % modulus + 1
    out[i] = value


@cuda.jit
def rare(x, out):
    i = cuda.grid(1)
    value = x[i]
    if value < float32(0.1):
        for k in range(500):
            value = value * value + float32(0.1)
    out[i] = value


@cuda.jit
def gather(x, places, out):
    i = cuda.grid(1)
    out[i] = x[places[i]]
