import cupy
from numba import cuda, float32, guvectorize, vectorize


@cuda.jit
def template(σ, grid, stream):
    '''Quotes """, a comment's end */ and a backslash \\'''
    signed = cuda.grid(1)  # """ \N{nothing} \
    if signed < grid.size:
        grid[signed] += σ[signed] * stream


@cuda.jit
def fixed(a):
    i, j = cuda.grid(2)
    a[i, j] = 10 * i + j


@vectorize(["float32(float32, float32)", "int64(int64, int64)"], target="cuda")
def sum(x, out_):
    return x + out_


@vectorize(["float32(float32, float32)"], target="cuda")
def scaled(x, factor):
    return x * factor


@guvectorize(["void(float32[:], float32[:], float32[:], float32[:])"], "(n),(n)->(n),()", target="cuda")
def class_(row, weights, products, total):
    s = float32(0)
    for i in range(row.shape[0]):
        products[i] = row[i] * weights[i]
        s += row[i] * weights[i]
    total[0] = s


@vectorize(["float32(float32, float32)"], target="cuda")
def larger(x, y):
    return x if x > y else y


weighted_mean = cupy.ReductionKernel(
    "T x, T w, T shift", "T mean", "x * w + shift", "a + b", "mean = a / _in_ind.size()", "0", reduce_type="double"
)


@cuda.jit
def smooth(now, rate, later):
    i = cuda.grid(1)
    if i < later.size:
        later[i] = now[i] + rate * (now[max(i - 1, 0)] - now[i])
