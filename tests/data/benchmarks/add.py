from numba import vectorize


@vectorize(["float32(float32, float32)"], target="cuda")
def add(x, y):
    return x + y
