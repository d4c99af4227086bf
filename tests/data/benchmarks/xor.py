from numba import vectorize


@vectorize(["uint8(uint8, uint8)"], target="cuda")
def xor(x, y):
    return x ^ y
