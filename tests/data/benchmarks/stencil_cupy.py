import cupy
from cupyx import jit


@jit.rawkernel()
def stencil(x, out, n):
    j, i = jit.grid(2)
    if 0 < i and i < n - 1 and 0 < j and j < n - 1:
        out[i, j] = 0.25 * (x[i - 1, j] + x[i + 1, j] + x[i, j - 1] + x[i, j + 1])


if __name__ == "__main__":
    x, out = cupy.empty((2, 256, 256), cupy.float32)
    stencil[(8, 32), (32, 8)](x, out, cupy.int32(256))
    out.get()
