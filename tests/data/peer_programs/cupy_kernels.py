# As numba_kernels.py. Each body becomes one kernel for each of CuPy's two modes.
import cupy
import numpy as np
from cupyx import jit

TENTH = 0.1
SINGLE = np.float32(0.1)
SIZES = (3, 5)
WarpMax = jit.cub.WarpReduce[cupy.int32]


def literals(k, x, m, real, whole):
    i = jit.grid(1)
    d = m[0, 1] + m[1, 2]
    real[i, 0] = d + 0.1
    real[i, 1] = 0.1
    d += TENTH
    real[i, 2] = d
    tenth = 0.1
    real[i, 3] = d * tenth
    real[i, 4] = x[i] * SINGLE
    real[i, 5] = max(d, 5.1)
    real[i, 6] = k[i] * 0.1
    real[i, 7] = x[i] / 3
    real[i, 8] = k[i] / 3
    real[i, 9] = x[i] if k[i] > 0 else 0.1
    real[i, 10] = float(x[i]) * x[i]
    real[i, 11] = x[i] // 0.3
    real[i, 12] = x[i] * (1 / 3) + SIZES[1]
    whole[i, 0] = k[i] * 100000000
    whole[i, 1] = x[i] > 0.1
    whole[i, 2] = int(x[i] * 9)
    whole[i, 3] = k[i] << 29
    whole[i, 4] = i - 40
    whole[i, 5] = k[i] < i


def narrow_types(k, x, m, real, whole):
    i = jit.grid(1)
    a = cupy.int8(k[i] * 5)
    b = cupy.uint8(k[i] * 9)
    c = cupy.int16(k[i] * 999)
    whole[i, 0] = a * a
    product = a * a
    whole[i, 1] = product
    whole[i, 2] = (b + b) // cupy.uint8(2)
    whole[i, 3] = b + b > b
    whole[i, 4] = -b
    whole[i, 5] = c * b
    whole[i, 6] = c % cupy.int16(7)
    whole[i, 7] = (a > 0) + (b > 9)
    whole[i, 8] = max(b + b, b)
    whole[i, 9] = cupy.uint64(i) > cupy.int64(k[i])
    whole[i, 10] = not a
    whole[i, 11] = a ** cupy.int8(2)
    whole[i, 12] = ~b
    h = cupy.float16(x[i])
    real[i, 0] = h * h
    square = h * h
    real[i, 1] = square
    real[i, 2] = h * k[i]
    real[i, 3] = h * x[i]
    real[i, 4] = -h
    real[i, 5] = cupy.sqrt(b)
    real[i, 6] = cupy.sqrt(k[i] * k[i] + 1)
    real[i, 7] = a / cupy.int8(3)


def ufuncs_approx(k, x, m, real, whole):
    i = jit.grid(1)
    v = x[i]
    z = cupy.complex64(v) + 0.5j
    real[i, 0] = cupy.expm1(v)
    real[i, 1] = cupy.arcsinh(v)
    real[i, 2] = cupy.cbrt(v)
    real[i, 3] = cupy.copysign(v, k[i])
    real[i, 4] = cupy.square(v)
    real[i, 5] = cupy.deg2rad(v)
    real[i, 6] = cupy.fmod(v, 0.3)
    real[i, 7] = cupy.ceil(v)
    real[i, 8] = cupy.abs(cupy.exp(z) / z)
    real[i, 9] = cupy.power(cupy.abs(v), 1.5)
    real[i, 10] = v**3
    real[i, 11] = cupy.fmax(v, cupy.nan)
    whole[i, 0] = cupy.abs(k[i])
    whole[i, 1] = cupy.logical_xor(k[i], v > 0)
    whole[i, 2] = cupy.signbit(v)
    whole[i, 3] = cupy.isfinite(v)
    whole[i, 4] = cupy.sign(k[i])


def groups(k, x, m, real, whole):
    i = jit.grid(1)
    block = jit.cg.this_thread_block()
    staged = jit.shared_memory(cupy.float32, 32)
    storage = jit.shared_memory(WarpMax.TempStorage, 1)
    jit.cg.memcpy_async(block, staged, 0, x, 0, 32 * 4)
    jit.cg.wait(block)
    real[i, 0] = staged[cupy.uint32(31) - i]
    whole[i, 0] = block.size() + block.thread_rank()
    whole[i, 1] = block.group_dim().x + block.thread_index().x + block.group_index().y
    largest = WarpMax(storage[0]).Reduce(k[i], jit.cub.Max())
    if i == 0:
        whole[i, 2] = largest
    whole[i, 3] = jit.shfl_xor_sync(0xFFFFFFFF, k[i], 5, width=8)
    total = cupy.int64(0)
    for j in range(k[i], -9, -2):
        total += j
    for j2 in jit.range(SIZES[0], unroll=2):
        total += j2 * m.shape[1]
    whole[i, 4] = total
    whole[i, 5] = jit.gridsize(1)


literals_cuda = jit.rawkernel()(literals)
literals_numpy = jit.rawkernel(mode="numpy")(literals)
narrow_types_cuda = jit.rawkernel()(narrow_types)
narrow_types_numpy = jit.rawkernel(mode="numpy")(narrow_types)
ufuncs_cuda_approx = jit.rawkernel()(ufuncs_approx)
ufuncs_numpy_approx = jit.rawkernel(mode="numpy")(ufuncs_approx)
groups_cuda = jit.rawkernel()(groups)
groups_numpy = jit.rawkernel(mode="numpy")(groups)
