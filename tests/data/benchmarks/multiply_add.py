from numba import vectorize


@vectorize(["float32(float32, float32)", "float64(float64, float64)"], target="cuda")
def multiply_add(x, y):
    return x * y + x
