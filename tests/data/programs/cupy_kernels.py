"""Each kind of CuPy kernel, some made from templates. It needs a GPU, and checks itself."""
import string

import cupy as cp
import numpy as np
from cupyx import jit

SOURCE = """
extern "C" __global__ void ramp(float* x, float step) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < SIZE) x[i] = i * step;
}
template <class T> __global__ void twice(T* x) { x[threadIdx.x] *= 2; }
"""

x = cp.zeros(100, cp.float32)
code = SOURCE.replace("SIZE", str(x.size))
for _ in range(3):
    cp.RawKernel(code, "ramp")((1,), (128,), (x, cp.float32(0.5)))
cp.RawModule(code=code, name_expressions=["twice<float>"]).get_function("twice<float>")((1,), (100,), (x,))
assert np.array_equal(cp.asnumpy(x), np.arange(100))

gain = cp.ElementwiseKernel("T x", "T y", string.Template("y = x * ${gain}").substitute(gain=3), "gain")
assert np.array_equal(gain(x).get(), 3 * np.arange(100))
wide = cp.empty((10, 10), cp.float64)
gain(x.astype(cp.float64).reshape(10, 10).T, wide)
assert wide[1, 0] == 3

norm = cp.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", "length")
assert np.allclose(norm(x.reshape(10, 10), axis=1).get(), np.linalg.norm(np.arange(100).reshape(10, 10), axis=1))


def make_shift(amount):
    @jit.rawkernel()
    def shift(x, n):
        i = jit.grid(1)
        if i < n:
            x[i] += amount

    return shift


make_shift(2)[1, 128](x, x.size)
assert x[5] == 7
print("ok")
