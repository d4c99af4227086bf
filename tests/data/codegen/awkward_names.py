import math

from numba import cuda

NAN = 3
@cuda.jit(device=True)
def exp(double, σ):
    return math.exp(double) + σ  # ends in a backslash \
@cuda.jit
def main(int, sigma, int_size):
    """A docstring with */ and "quotes" \\"""
    threadIdx = cuda.grid(1)
    # */ #error ??/
    ks, sqrtf, min_, wrap = NAN, int[threadIdx - 1], min(sigma, int_size), 2
    int[threadIdx] = exp(math.sqrt(sqrtf), sigma) + ks + min_ + wrap
    print('%s "\\ {}', threadIdx)
