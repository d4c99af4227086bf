"""The kernels that bench_sim times. Run as a script, this times two of them on Numba's simulator."""

import time
from typing import Any

import numpy as np
from numba import cuda, float32

TILE = 16


@cuda.jit
def saxpy(a: Any, x: Any, y: Any) -> None:
    i = cuda.grid(1)
    if i < y.size:
        y[i] = a * x[i] + y[i]


@cuda.jit
def matmul(a: Any, b: Any, c: Any) -> None:
    sa = cuda.shared.array((TILE, TILE), float32)
    sb = cuda.shared.array((TILE, TILE), float32)
    tx = cuda.threadIdx.x
    ty = cuda.threadIdx.y
    x, y = cuda.grid(2)
    total = float32(0)
    for tile in range(a.shape[1] // TILE):
        sa[ty, tx] = a[y, tile * TILE + tx]
        sb[ty, tx] = b[tile * TILE + ty, x]
        cuda.syncthreads()
        for k in range(TILE):
            total += sa[ty, k] * sb[k, tx]
        cuda.syncthreads()
    c[y, x] = total


@cuda.jit
def mandelbrot(out: Any, limit: Any) -> None:
    x, y = cuda.grid(2)
    cr = -2.0 + 3.0 * x / out.shape[1]
    ci = -1.5 + 3.0 * y / out.shape[0]
    zr = 0.0
    zi = 0.0
    steps = 0
    while steps < limit and zr * zr + zi * zi <= 4.0:
        zr, zi = zr * zr - zi * zi + cr, 2.0 * zr * zi + ci
        steps += 1
    out[y, x] = steps


@cuda.jit
def stencil(a: Any, out: Any) -> None:
    x, y = cuda.grid(2)
    if 0 < x < a.shape[1] - 1 and 0 < y < a.shape[0] - 1:
        out[y, x] = a[y - 1, x] + a[y + 1, x] + a[y, x - 1] + a[y, x + 1]


@cuda.jit
def histogram(values: Any, bins: Any) -> None:
    i = cuda.grid(1)
    cuda.atomic.add(bins, values[i], 1)


@cuda.jit
def block_sum(x: Any, sums: Any) -> None:
    s = cuda.shared.array(256, float32)
    t = cuda.threadIdx.x
    s[t] = x[cuda.grid(1)]
    step = 128
    while step > 0:
        cuda.syncthreads()
        if t < step:
            s[t] += s[t + step]
        step //= 2
    if t == 0:
        sums[cuda.blockIdx.x] = s[0]


@cuda.jit
def brighten(image: Any) -> None:
    i = cuda.grid(1)
    image[i] = min(image[i] + 10, 255)


@cuda.jit
def locked_count(lock: Any, total: Any) -> None:
    while cuda.atomic.cas(lock, 0, 0, 1) != 0:
        pass
    total[0] += 1
    cuda.threadfence()
    cuda.atomic.exch(lock, 0, 0)


def processor_milliseconds(launch: Any, *arguments: Any) -> float:
    start = time.process_time()
    launch(*arguments)
    return 1000 * (time.process_time() - start)


if __name__ == "__main__":
    vector = np.ones(16384, np.float32)
    matrix = np.ones((32, 32), np.float32)
    print(processor_milliseconds(saxpy[64, 256], np.float32(2), vector, vector.copy()))
    print(processor_milliseconds(matmul[(2, 2), (TILE, TILE)], matrix, matrix, matrix.copy()))
