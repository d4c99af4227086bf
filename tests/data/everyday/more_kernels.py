"""More kernels as people first write them, to be run at odd sizes."""
import math

from numba import cuda, float32, guvectorize, int32

TPB = 16


@cuda.jit
def grey(rgb, out):
    i, j = cuda.grid(2)
    if i < out.shape[0] and j < out.shape[1]:
        out[i, j] = 0.299 * rgb[i, j, 0] + 0.587 * rgb[i, j, 1] + 0.114 * rgb[i, j, 2]


@cuda.jit
def leaky(x, out):
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        if x[i] > 0.5:
            out[i] = x[i]
        else:
            out[i] = 0.01 * x[i]


@cuda.jit
def blur(image, out):
    i, j = cuda.grid(2)
    if i >= image.shape[0] or j >= image.shape[1]:
        return
    total = 0.0
    for di in range(-1, 2):
        for dj in range(-1, 2):
            total += image[min(max(i + di, 0), image.shape[0] - 1), min(max(j + dj, 0), image.shape[1] - 1)]
    out[i, j] = total / 9


@cuda.jit
def laplace(u, out):
    i, j, k = cuda.grid(3)
    if 0 < i < u.shape[0] - 1 and 0 < j < u.shape[1] - 1 and 0 < k < u.shape[2] - 1:
        out[i, j, k] = (u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k] + u[i, j, k - 1]
                        + u[i, j, k + 1] - float32(6) * u[i, j, k])


@cuda.jit
def flat_transpose(a, out):
    n = cuda.grid(1)
    if n < a.size:
        row = n // a.shape[1]
        column = n % a.shape[1]
        out[column, row] = a[row, column]


@cuda.jit
def linear(x, weights, bias, out):
    i, j = cuda.grid(2)
    if i < out.shape[0] and j < out.shape[1]:
        out[i, j] = bias[j]
        for k in range(x.shape[1]):
            out[i, j] += x[i, k] * weights[j, k]


@cuda.jit
def tiled(a, b, out):
    sa = cuda.shared.array(shape=(TPB, TPB), dtype=float32)
    sb = cuda.shared.array(shape=(TPB, TPB), dtype=float32)
    x, y = cuda.grid(2)
    tx = cuda.threadIdx.x
    ty = cuda.threadIdx.y
    total = float32(0.0)
    for tile in range((a.shape[1] + TPB - 1) // TPB):
        sa[ty, tx] = 0
        sb[ty, tx] = 0
        if y < a.shape[0] and tx + tile * TPB < a.shape[1]:
            sa[ty, tx] = a[y, tx + tile * TPB]
        if x < b.shape[1] and ty + tile * TPB < b.shape[0]:
            sb[ty, tx] = b[ty + tile * TPB, x]
        cuda.syncthreads()
        for k in range(TPB):
            total += sa[ty, k] * sb[k, tx]
        cuda.syncthreads()
    if y < out.shape[0] and x < out.shape[1]:
        out[y, x] = total


@cuda.jit
def shortest(a, b, out):
    i, j = cuda.grid(2)
    if i < out.shape[0] and j < out.shape[1]:
        best = float32(1e30)
        for k in range(a.shape[1]):
            best = min(best, a[i, k] + b[k, j])
        out[i, j] = best


@cuda.jit
def matvec(a, x, out):
    i = cuda.grid(1)
    if i < a.shape[0]:
        total = 0.0
        for j in range(a.shape[1]):
            total += a[i, j] * x[j]
        out[i] = total


@cuda.jit
def column_means(x, out):
    j = cuda.grid(1)
    if j < x.shape[1]:
        total = float32(0)
        for i in range(x.shape[0]):
            total += x[i, j]
        out[j] = total / x.shape[0]


@cuda.jit
def row_softmax(x, out):
    i = cuda.grid(1)
    if i < x.shape[0]:
        top = x[i, 0]
        for j in range(1, x.shape[1]):
            top = max(top, x[i, j])
        total = 0.0
        for j in range(x.shape[1]):
            out[i, j] = math.exp(x[i, j] - top)
            total += out[i, j]
        for j in range(x.shape[1]):
            out[i, j] /= total


@cuda.jit
def row_argmax(x, out):
    i = cuda.grid(1)
    if i < x.shape[0]:
        best = x[i, 0]
        at = 0
        for j in range(1, x.shape[1]):
            if x[i, j] > best:
                best = x[i, j]
                at = j
        out[i] = at


@cuda.jit
def dot(x, y, out):
    total = float32(0)
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        total += x[i] * y[i]
    cuda.atomic.add(out, 0, total)


@cuda.jit
def block_sum(x, out):
    part = cuda.shared.array(256, float32)
    i = cuda.grid(1)
    t = cuda.threadIdx.x
    part[t] = x[i] if i < x.size else float32(0)
    cuda.syncthreads()
    step = 128
    while step > 0:
        if t < step:
            part[t] += part[t + step]
        cuda.syncthreads()
        step //= 2
    if t == 0:
        cuda.atomic.add(out, 0, part[0])


@cuda.jit
def bins(x, out):
    i, j = cuda.grid(2)
    if i < x.shape[0] and j < x.shape[1]:
        cuda.atomic.add(out, min(int32(x[i, j] * float32(256)), 255), 1)


@cuda.jit
def fir(x, taps, out):
    i = cuda.grid(1)
    if i < out.size:
        total = float32(0)
        for k in range(taps.size):
            total += x[i + k] * taps[k]
        out[i] = total


@guvectorize(["void(float32[:], float32[:])"], "(n)->(n)", target="cuda")
def running_max(x, out):
    out[0] = x[0]
    for i in range(1, x.shape[0]):
        out[i] = max(out[i - 1], x[i])


@guvectorize(["void(float32[:,:], float32[:], float32[:])"], "(m,n),(n)->(m)", target="cuda")
def apply(a, x, out):
    for i in range(a.shape[0]):
        out[i] = 0
        for j in range(a.shape[1]):
            out[i] += a[i, j] * x[j]
