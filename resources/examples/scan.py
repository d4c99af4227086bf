from numba import cuda, int32

THREADS = 256


@cuda.jit
def scan_blocks(values, sums, totals):
    running = cuda.shared.array(THREADS, int32)
    t = cuda.threadIdx.x
    i = cuda.grid(1)
    running[t] = values[i]
    gap = 1
    while gap < THREADS:
        cuda.syncthreads()
        before = running[t - gap] if t >= gap else int32(0)
        cuda.syncthreads()
        running[t] += before
        gap *= 2
    sums[i] = running[t]
    if t == THREADS - 1:
        totals[cuda.blockIdx.x] = running[t]


@cuda.jit
def add_earlier_blocks(sums, totals):
    offset = 0
    for block in range(cuda.blockIdx.x):
        offset += totals[block]
    sums[cuda.grid(1)] += offset
