import math

from numba import float32, guvectorize


@guvectorize(["void(float32[:], float32[:])"], "(n)->(n)", target="cuda")
def softmax(x, out):
    largest = x[0]
    for i in range(1, x.shape[0]):
        largest = max(largest, x[i])
    total = float32(0)
    for i in range(x.shape[0]):
        total += math.exp(x[i] - largest)
    for i in range(x.shape[0]):
        out[i] = math.exp(x[i] - largest) / total
