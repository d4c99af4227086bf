"""Three ways to transpose a square matrix, for compare_counters.py."""

from typing import Any

from numba import cuda, float32

TILE = 32
PADDED = 33


@cuda.jit
def naive(a: Any, out: Any) -> None:
    x, y = cuda.grid(2)
    out[x, y] = a[y, x]


@cuda.jit(device=True)
def through_tile(a: Any, out: Any, tile: Any) -> None:
    tx = cuda.threadIdx.x
    ty = cuda.threadIdx.y
    x, y = cuda.grid(2)
    tile[ty, tx] = a[y, x]
    cuda.syncthreads()
    out[x - tx + ty, y - ty + tx] = tile[tx, ty]


@cuda.jit
def tiled(a: Any, out: Any) -> None:
    tile = cuda.shared.array((TILE, TILE), float32)
    through_tile(a, out, tile)


@cuda.jit
def padded(a: Any, out: Any) -> None:
    tile = cuda.shared.array((TILE, PADDED), float32)
    through_tile(a, out, tile)
