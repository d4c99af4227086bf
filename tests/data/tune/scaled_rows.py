from numba import cuda, float32


@cuda.jit
def scaled_rows(x, first, scale, out):
    i = cuda.grid(1)
    if i < out.size:
        total = float32(0)
        for j in range(first, x.shape[1]):
            total += x[i, j]
        out[i] = scale * total
