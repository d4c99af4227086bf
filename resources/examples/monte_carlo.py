from numba import cuda, float32
from numba.cuda.random import xoroshiro128p_uniform_float32


@cuda.jit
def estimate_pi(states, darts, estimates):
    i = cuda.grid(1)
    if i >= estimates.size:
        return
    hits = 0
    for _ in range(darts):
        x = xoroshiro128p_uniform_float32(states, i)
        y = xoroshiro128p_uniform_float32(states, i)
        if x * x + y * y <= float32(1):
            hits += 1
    estimates[i] = float32(4 * hits) / float32(darts)
