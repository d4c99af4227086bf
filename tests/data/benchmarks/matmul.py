from numba import cuda, float32

TILE = 16


@cuda.jit
def matmul(x, y, out):
    tile_x = cuda.shared.array((TILE, TILE), float32)
    tile_y = cuda.shared.array((TILE, TILE), float32)
    col, row = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for base in range(0, x.shape[1], TILE):
        tile_x[ty, tx] = x[row, base + tx]
        tile_y[ty, tx] = y[base + ty, col]
        cuda.syncthreads()
        for k in range(TILE):
            total += tile_x[ty, k] * tile_y[k, tx]
        cuda.syncthreads()
    out[row, col] = total
