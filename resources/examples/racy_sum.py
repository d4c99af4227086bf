# This kernel has a bug. Press Check to find it.
from numba import cuda, float32

THREADS = 128


@cuda.jit
def block_sums(values, sums):
    partial = cuda.shared.array(THREADS, float32)
    t = cuda.threadIdx.x
    partial[t] = values[cuda.grid(1)]
    cuda.syncthreads()

    gap = THREADS // 2
    while gap > 0:
        if t < gap:
            partial[t] += partial[t + gap]
        gap //= 2

    if t == 0:
        sums[cuda.blockIdx.x] = partial[0]


@cuda.jit
def plain_sums(values, sums):
    block = cuda.grid(1)
    if block < sums.size:
        total = float32(0)
        for k in range(THREADS):
            total += values[block * THREADS + k]
        sums[block] = total
