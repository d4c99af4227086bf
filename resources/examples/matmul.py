from numba import cuda, float32

TILE = 16


@cuda.jit
def tiled(a, b, c):
    sa = cuda.shared.array((TILE, TILE), float32)
    sb = cuda.shared.array((TILE, TILE), float32)
    col, row = cuda.grid(2)
    tx = cuda.threadIdx.x
    ty = cuda.threadIdx.y

    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        # Each thread loads one element of each tile.
        sa[ty, tx] = 0
        sb[ty, tx] = 0
        if row < a.shape[0] and start + tx < a.shape[1]:
            sa[ty, tx] = a[row, start + tx]
        if col < b.shape[1] and start + ty < b.shape[0]:
            sb[ty, tx] = b[start + ty, col]
        cuda.syncthreads()
        for k in range(TILE):
            total += sa[ty, k] * sb[k, tx]
        cuda.syncthreads()

    if row < c.shape[0] and col < c.shape[1]:
        c[row, col] = total


@cuda.jit
def naive(a, b, c):
    col, row = cuda.grid(2)
    if row < c.shape[0] and col < c.shape[1]:
        total = float32(0)
        for k in range(a.shape[1]):
            total += a[row, k] * b[k, col]
        c[row, col] = total
