import math

from numba import float32, guvectorize


@guvectorize(["void(float32[:], float32[:])"], "(n)->()", target="cuda")
def row_norm(row, length):
    total = float32(0)
    for k in range(row.shape[0]):
        total += row[k] * row[k]
    length[0] = math.sqrt(total)
