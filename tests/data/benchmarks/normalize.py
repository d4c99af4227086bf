import math

from numba import float32, guvectorize


@guvectorize(["void(float32[:], float32[:])"], "(n)->(n)", target="cuda")
def normalize(x, out):
    total = float32(0)
    for i in range(x.shape[0]):
        total += x[i] * x[i]
    scale = float32(1) / math.sqrt(total)
    for i in range(x.shape[0]):
        out[i] = x[i] * scale
