from numba import vectorize


@vectorize(["float32(float32, float32)"], target="cuda")
def subtract(x, y):
    return x - y
