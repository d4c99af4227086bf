import math

import cupy
from numba import cuda, float32, guvectorize, vectorize

TILE = 16


@cuda.jit
def matmul(a, b, c):
    tile_a = cuda.shared.array((TILE, TILE), float32)
    tile_b = cuda.shared.array((TILE, TILE), float32)
    col, row = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for base in range(0, a.shape[1], TILE):
        tile_a[ty, tx] = a[row, base + tx]
        tile_b[ty, tx] = b[base + ty, col]
        cuda.syncthreads()
        for k in range(TILE):
            total += tile_a[ty, k] * tile_b[k, tx]
        cuda.syncthreads()
    c[row, col] = total


@cuda.jit
def stencil(u, out):
    j, i = cuda.grid(2)
    if 0 < i < u.shape[0] - 1 and 0 < j < u.shape[1] - 1:
        out[i, j] = float32(0.25) * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


@vectorize(["float32(float32, float32)"], target="cuda")
def multiply_add(x, y):
    return x * y + x


@vectorize(["float32(float32, float32)"], target="cuda")
def add(x, y):
    return x + y


@vectorize(["float32(float32, float32)"], target="cuda")
def total(x, y):
    return x + y


@guvectorize(["void(float32[:], float32[:])"], "(n)->(n)", target="cuda")
def normalize(row, out):
    squares = float32(0)
    for i in range(row.shape[0]):
        squares += row[i] * row[i]
    scale = float32(1) / math.sqrt(squares)
    for i in range(row.shape[0]):
        out[i] = row[i] * scale


@vectorize(["float32(float32, float32)"], target="cuda")
def first_even(x, y):
    return y if x % 2 != 0 and y % 2 == 0 else x


norm = cupy.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", "norm")
weighted_mean = cupy.ReductionKernel(
    "T x, T w, T shift", "T y", "x * w + shift", "a + b", "y = a / (_in_ind.size() / _out_ind.size())", "0",
    "weighted_mean", reduce_type="double",
)
argmax = cupy.ReductionKernel(
    "T x", "int64 y", "Best{x, int(_J)}", "b.value > a.value || (b.value == a.value && b.at < a.at) ? b : a",
    "y = a.at", None, "argmax", reduce_type="Best", preamble="struct Best { T value; int at; };",
)
