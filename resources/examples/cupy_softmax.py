import cupy
from cupyx import jit

WARP = 32


@jit.rawkernel()
def softmax(logits, probs):
    # One warp takes each row.
    row = jit.blockIdx.x
    lane = jit.threadIdx.x
    width = logits.shape[1]

    peak = logits[row, 0]
    for c in range(lane, width, WARP):
        peak = max(peak, logits[row, c])
    for step in range(5):
        peak = max(peak, jit.shfl_xor_sync(0xFFFFFFFF, peak, 1 << step))

    total = cupy.float32(0)
    for c in range(lane, width, WARP):
        total += cupy.exp(logits[row, c] - peak)
    for step in range(5):
        total += jit.shfl_xor_sync(0xFFFFFFFF, total, 1 << step)

    for c in range(lane, width, WARP):
        probs[row, c] = cupy.exp(logits[row, c] - peak) / total
