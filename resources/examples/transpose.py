# Press Check for each kernel in turn, and read Performance > Lines.
from numba import cuda, float32

TILE = 32
ROWS = 8


@cuda.jit
def naive(a, out):
    col, row = cuda.grid(2)
    if row < a.shape[0] and col < a.shape[1]:
        value = a[row, col]
        out[col, row] = value


@cuda.jit(device=True)
def through(tile, a, out):
    tx = cuda.threadIdx.x
    left = cuda.blockIdx.x * TILE
    top = cuda.blockIdx.y * TILE
    for ty in range(cuda.threadIdx.y, TILE, ROWS):
        if top + ty < a.shape[0] and left + tx < a.shape[1]:
            tile[ty, tx] = a[top + ty, left + tx]
    cuda.syncthreads()
    for ty in range(cuda.threadIdx.y, TILE, ROWS):
        if left + ty < a.shape[1] and top + tx < a.shape[0]:
            out[left + ty, top + tx] = tile[tx, ty]


@cuda.jit
def tiled(a, out):
    tile = cuda.shared.array((TILE, TILE), float32)
    through(tile, a, out)


@cuda.jit
def padded(a, out):
    # The spare column puts a column's elements in different banks.
    tile = cuda.shared.array((TILE, TILE + 1), float32)
    through(tile, a, out)
