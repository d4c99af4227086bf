from numba import cuda


@cuda.reduce
def largest(a, b):
    return max(a, b)
