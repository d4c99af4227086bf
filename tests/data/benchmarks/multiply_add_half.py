from numba import vectorize


@vectorize(["float16(float16, float16)"], target="cuda")
def multiply_add(x, y):
    return x * y + x
