from numba import vectorize


@vectorize(["bfloat16(bfloat16, bfloat16)"], target="cuda")
def multiply_add(x, y):
    return x * y + x
