# Each kernel runs as one block of 32 threads on inputs.npz, and fills its row of `real` and `whole`.
# A name that ends in _approx calls functions that may differ in their last bits.
import cmath
import enum
import math
import operator
from collections import namedtuple

import numba
import numpy as np
from numba import boolean, complex64, cuda, float32, float64, int8, int16, int32, int64, uint8, uint16, uint32, uint64
from numba.cuda import libdevice
from numba.cuda.misc.special import literal_unroll
from numba.cuda.types import float16
from numba.cuda.random import xoroshiro128p_dtype, xoroshiro128p_next, xoroshiro128p_uniform_float32

TABLE = np.arange(12, dtype=np.float32).reshape(3, 4) / 4
PRIMES = np.array([2, 3, 5, 7, 11], dtype=np.uint8)
SINGLE = np.float32(0.1)
MIXED = (1, 2.5, np.float32(0.1))
GRID = ((1, 2), (3, 4), (5, 6))
BIG = 2**63 + 5
POINT = np.dtype([("id", np.int16), ("at", np.float32, (2, 2)), ("mass", np.float64)], align=True)
Range = namedtuple("Range", "low high")
LIMITS = Range(-3, 4.5)


class Colour(enum.Enum):
    RED = 1
    BLUE = 5


class Level(enum.IntEnum):
    LOW = -1
    HIGH = 3


@cuda.jit
def small_integers(k, x, m, real, whole):
    i = cuda.grid(1)
    a, b, c, d = int8(k[i]), uint8(k[i]), int16(k[i] * 300), uint16(k[i] * 300)
    w = whole[i]
    w[0] = a + b
    w[1] = b - uint8(200)
    w[2] = -b
    w[3] = ~d
    w[4] = c * d
    w[5] = a // int8(3)
    w[6] = d % uint8(7)
    w[7] = abs(a)
    w[8] = a >> 1
    w[9] = b << 60
    w[10] = max(a, b)
    w[11] = min(c, d)
    w[12] = a < b
    w[13] = b ** uint8(3)
    w[14] = +a
    w[15] = (a > 0) + (b > 9)
    w[16] = -(a > 0)
    w[17] = (a > 0) & k[i]
    real[i, 0] = x[i] * a
    real[i, 1] = x[i] * d
    real[i, 2] = x[i] / c if c else 0
    real[i, 3] = a / (b + 1)
    real[i, 4] = x[i] * (a > 0)
    real[i, 5] = x[i] * SINGLE


@cuda.jit
def unsigned_wide(k, x, m, real, whole):
    i = cuda.grid(1)
    u = uint64(k[i]) * uint64(0x9E3779B97F4A7C15)
    w = whole[i]
    w[0] = u >> 7
    w[1] = u // uint64(10)
    w[2] = u % uint32(1000)
    w[3] = u // 10
    w[4] = u % 1000
    w[5] = u ^ (u >> 33)
    w[6] = u > 5
    w[7] = u > BIG
    w[8] = uint32(u) - uint32(7)
    w[9] = uint32(u) - 7
    w[10] = u & 0xFFFFFFFFFFFFFFF0
    w[11] = u == k[i]
    w[12] = uint32(k[i]) > 7
    w[13] = int32(u >> 20)
    real[i, 0] = u
    real[i, 1] = float32(u)
    real[i, 2] = u / 3
    real[i, 3] = max(u, k[i])


@cuda.jit
def extremes_with_nan(k, x, m, real, whole):
    i = cuda.grid(1)
    p = math.nan if i & 1 else x[i]
    q = float32(math.nan) if i & 2 else x[31 - i]
    r = real[i]
    r[0] = max(p, q)
    r[1] = max(q, 0)
    r[2] = max(0, q)
    r[3] = min(q, k[i])
    r[4] = min(p, q, 1.0)
    r[5] = min((p, 0.25))
    r[6] = max(q, 0.0)
    r[7] = max(1.0, p, q)


@cuda.jit
def conversions(k, x, m, real, whole):
    i = cuda.grid(1)
    v = x[i] * float32(7)
    w = whole[i]
    w[0] = int(v)
    w[1] = round(v)
    w[2] = int16(v)
    w[3] = boolean(k[i] & 2)
    w[4] = bool(v)
    w[5] = int(k[i] > 0)
    q, r = divmod(k[i], -7)
    w[6] = q
    w[7] = r
    w[8] = round(k[i] / 2)
    w[9] = float32(v).view(int32)
    w[10] = np.int8(k[i] * 11)
    real[i, 0] = float(k[i]) / 3
    real[i, 1] = float(v) * v
    real[i, 2] = round(v, 2)
    real[i, 3] = round(m[i % 4, i % 8] * 1234.5, -2)
    real[i, 4] = round(m[i % 4, i % 8], 3)
    real[i, 5] = float16(v)
    fq, fr = divmod(v, float32(0.75))
    real[i, 6] = fq
    real[i, 7] = v // 2
    real[i, 8] = v % -2
    real[i, 9] = abs(v) ** 2
    real[i, 10] = math.ldexp(v, int32(i - 16))
    real[i, 11], w[11] = math.frexp(v)
    real[i, 12], real[i, 13] = math.modf(v)
    real[i, 14] = math.copysign(k[i], v)
    real[i, 15] = math.fmod(v, float32(0.3))
    real[i, 16] = math.remainder(v, 0.3)
    real[i, 17] = math.degrees(v)
    real[i, 18] = math.radians(k[i])
    real[i, 19] = math.nextafter(v, float32(0))
    real[i, 20] = math.sqrt(abs(k[i]))
    real[i, 21] = math.sqrt(int16(abs(k[i])))
    real[i, 22] = math.floor(k[i]) / 7


@cuda.jit
def real_functions_approx(k, x, m, real, whole):
    i = cuda.grid(1)
    v, d = x[i], m[i % 4, i % 8]
    r = real[i]
    r[0] = math.atan2(v, d)
    r[1] = math.atan2(k[i], 3)
    r[2] = math.hypot(v, v + 1)
    r[3] = math.pow(abs(v), v)
    r[4] = math.pow(v, int32(3))
    r[5] = math.gamma(abs(d) + 0.5)
    r[6] = math.lgamma(abs(d) + 3)
    r[7] = math.asinh(v)
    r[8] = math.acosh(abs(v) + 1.5)
    r[9] = math.atanh(v / 5)
    r[10] = math.exp2(v)
    r[11] = cuda.cbrt(d)
    r[12] = abs(v) ** 0.5
    r[13] = 2 ** v
    r[14] = libdevice.rsqrtf(abs(v) + float32(1))
    r[15], r[16] = libdevice.sincos(d)
    r[17] = libdevice.normcdf(d)
    r[18] = np.arctan2(v, v + 1)
    r[19] = np.tanh(v)
    r[20] = np.log(abs(k[i]) + 2)
    r[21] = np.deg2rad(v)
    r[22] = libdevice.fast_expf(v)
    whole[i, 0] = libdevice.mulhi(k[i], int32(1 << 30))
    whole[i, 1] = libdevice.float_as_int(v)
    whole[i, 2] = libdevice.popcll(k[i])


@cuda.jit
def complex_numbers_approx(k, x, m, real, whole):
    i = cuda.grid(1)
    z = complex(x[i], x[31 - i])
    w = complex(m[0, i % 8], 1)
    results = (z * w, z / w, z ** w, w ** 3, cmath.acos(w), cmath.asinh(w), cmath.log10(w), cmath.tan(w), w - k[i],
               complex64(w) + 1j)
    for j in range(10):
        real[i, 2 * j] = results[j].real
        real[i, 2 * j + 1] = results[j].imag
    real[i, 20] = abs(z)
    real[i, 21] = x[i].real + k[i].imag + x[i].conjugate()
    whole[i, 0] = z != w
    whole[i, 1] = cmath.isnan(z / (z - z + 1))
    whole[i, 2] = bool(z - z)


@cuda.jit
def half_precision(k, x, m, real, whole):
    i = cuda.grid(1)
    a, b = float16(x[i]), float16(x[31 - i])
    r = real[i]
    r[0] = a * b
    r[1] = a - b
    r[2] = a * x[i]
    r[3] = a * k[i]
    r[4] = -a
    r[5] = abs(b)
    r[6] = cuda.fp16.hmin(a, b)
    r[7] = cuda.fp16.hfloor(a)
    r[8] = cuda.fp16.hrint(a)
    r[9] = a + int8(k[i])
    r[10] = math.ceil(a)
    whole[i, 0] = cuda.fp16.hge(a, b)
    whole[i, 1] = a > 0.25
    whole[i, 2] = int32(a)


@cuda.jit
def constants(k, x, m, real, whole):
    i = cuda.grid(1)
    real[i, 0] = TABLE[i % 3, i % 4] * x[i]
    real[i, 1] = TABLE[-1][-2]
    real[i, 2] = MIXED[2] * x[i]
    real[i, 3] = LIMITS.low * LIMITS[1]
    real[i, 4] = np.pi * np.float32(2)
    real[i, 5] = math.tau + math.e
    total = 0.0
    for item in literal_unroll(MIXED):
        total += item * x[i]
    real[i, 6] = total
    w = whole[i]
    for p in PRIMES:
        w[0] += k[i] % p == 0
    for a, b in GRID:
        w[1] += a * b * k[i]
    w[2] = GRID[i % 3][i % 2]
    w[3] = GRID[-(i % 3) - 1][0]
    colour = Colour.RED if i % 2 else Colour.BLUE
    w[4] = colour == Colour.RED
    w[5] = colour.value
    w[6] = Level.HIGH + k[i]
    w[7] = k[i] > Level.LOW
    w[8] = TABLE.shape[1] + TABLE.ndim + TABLE.size + len(PRIMES)
    w[9] = k[i] not in (0, 5, -4)
    w[10] = colour is Colour.BLUE


@cuda.jit
def views(k, x, m, real, whole):
    i = cuda.grid(1)
    r, w = real[i], whole[i]
    column = m[:, i % 8]
    r[0] = column[-1]
    r[1] = m[::-1, ::-3][i % 4, 1]
    r[2] = m.T[i % 8][i % 4]
    r[3] = x[i:][0] + x[: i + 1][-1]
    r[4] = m[..., 2][1]
    back = x[i :: -5]
    for v in back:
        r[5] = r[5] * 0.5 + v
    a, b, c = k[1:4]
    w[0] = a + b * c
    w[1] = len(back)
    w[2] = x[5:i].size
    w[3] = x[-i:-2:3].shape[0]
    w[4] = m.strides[0] + m.T.strides[0] + back.strides[0]
    w[5] = k[:: 1 + i % 3].size
    w[6] = k[:: (i % 2) * 4 - 2][1]
    w[7:10] = i
    w[10:16:2] = (1, 2, 3)
    flat = m.reshape(32)
    r[6] = flat[i]
    r[7] = m.reshape((2, 16))[1, i % 16]
    w[16] = x.view(np.int32)[i]
    w[17] = m.view(np.uint32).shape[1]
    r[8] = m[i % 4].sum()
    r[9] = sum(x[:i])
    r[10] = min(x[i:]) + max(m[1])
    for row in m:
        r[11] += row[i % 8]


@cuda.jit
def loops(k, x, m, real, whole):
    i = cuda.grid(1)
    w = whole[i]
    previous = 0
    for j in range(k[i] % 5):
        for j in range(j, 3):
            previous += j
        w[0] += j
    w[1] = previous
    for j in range(i, -7, -(i % 4) - 1):
        w[2] += j
    for j in range(uint8(i), uint8(20), uint8(3)):
        w[3] += j
    n = 0
    while True:
        n += 1
        if n * n > i:
            break
        if n == 2:
            continue
        w[4] += n


@cuda.jit
def loop_else(k, x, m, real, whole):
    i = cuda.grid(1)
    w = whole[i]
    value = 1
    for j in range(4):
        if x[(i + j) % 32] > 1:
            value = x[j]
            break
        value += j
    else:
        value = -value
    real[i, 0] = value / 3


@cuda.jit
def loop_types(k, x, m, real, whole):
    i = cuda.grid(1)
    w = whole[i]
    a, b = 0, 1
    for _ in range(i):
        a, b = b, a + b
    w[5] = a
    s = int32(1)
    t = uint8(1)
    for j in range(3):
        t = s
        s = s * 0.5
    real[i, 1] = t


@cuda.jit
def loop_iterators(k, x, m, real, whole):
    i = cuda.grid(1)
    w = whole[i]
    for position, (p, q) in enumerate(zip(range(i, 9, 2), k)):
        w[7] += position * p * q


@cuda.jit(device=True)
def bump(counts, slot):
    counts[slot] += 1
    return counts[slot]


@cuda.jit
def order_of_effects(k, x, m, real, whole):
    i = cuda.grid(1)
    w = whole[i]
    w[1] = w[0] * 10 + bump(w, 0)
    w[2] = bump(w, 0) * 10 + w[0]
    w[bump(w, 0)] = w[0]
    w[0] += bump(w, 0)
    w[4] = k[i] > 0 and bump(w, 5) > 0
    w[6] = bump(w, 7) if i % 2 else bump(w, 8) + bump(w, 8)
    w[9] = 0 < bump(w, 10) < 1 < bump(w, 11)
    while bump(w, 12) < i % 5:
        w[13] += 2
    j = 14
    j, w[j] = 15, 3
    w[16] = w[17] = bump(w, 18)
    w[19] = (k[i] % 3 or bump(w, 20)) + 5


@cuda.jit(device=True)
def either(flag, a, b):
    if flag:
        return a
    return b


@cuda.jit("int64(int64)", device=True)
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@cuda.jit(device=True)
def apply_twice(function, v):
    return function(function(v))


@cuda.jit(device=True)
def cube(v):
    return v * v * v


@numba.njit
def shared_with_host(a, b=3):
    return a * b, a - b


@cuda.jit("float32(float32, int8)", device=True)
def narrowed(a, b):
    return a * b + 0.1


@cuda.jit
def functions(k, x, m, real, whole):
    i = cuda.grid(1)
    scale = x[i]

    def scaled(v, extra=1):
        return v * scale + extra

    real[i, 0] = scaled(k[i])
    scale = m[0, 0]
    real[i, 1] = scaled(2, 1)
    real[i, 2] = (lambda a: a - i)(x[i])
    real[i, 3] = either(i % 2, x[i], k[i]) / 3
    real[i, 4] = narrowed(m[1, 1], k[i] * 9)
    real[i, 5] = operator.mul(x[i], 3)
    whole[i, 0] = fibonacci(i % 12)
    whole[i, 1] = apply_twice(cube, k[i] % 4)
    whole[i, 2], whole[i, 3] = shared_with_host(k[i])
    pair = (k[i], 5)
    whole[i, 4] = shared_with_host(*pair)[1]
    limits = Range(k[i], i)
    whole[i, 5] = limits.high - limits.low
    whole[i, 6] = (k[i], i) >= (0, 20)
    whole[i, 7] = (pair + (1, 2))[-2] + len(pair[1:])


@cuda.jit
def records(k, x, m, real, whole):
    i = cuda.grid(1)
    points = cuda.local.array(2, POINT)
    points[0].id = k[i]
    points[0]["mass"] = x[i]
    for a in range(2):
        for b in range(2):
            points[0].at[a, b] = x[(i + a + 2 * b) % 32]
    points[1] = points[0]
    points[0].id = 0
    copy = points[1]
    copy.mass *= 2
    whole[i, 0] = copy.id + points[0].id
    real[i, 0] = points[1].mass + copy.at[1][0] - copy.at[0, -1]
    states = cuda.local.array(1, xoroshiro128p_dtype)
    states[0].s0 = 12345 + i
    states[0].s1 = 987654321
    whole[i, 1] = xoroshiro128p_next(states, 0)
    whole[i, 2] = xoroshiro128p_next(states, 0)
    real[i, 1] = xoroshiro128p_uniform_float32(states, 0)


@cuda.jit
def vectors(k, x, m, real, whole):
    i = cuda.grid(1)
    v = cuda.float32x4(x[i], k[i], 0.1, 2)
    u = cuda.int32x3(cuda.int32x2(i, 7), k[i])
    real[i, 0] = v.x * v.y + v.z
    real[i, 1] = cuda.double2(v.w, m[0, 1]).y
    whole[i, 0] = u.x + u.y * u.z


@cuda.jit
def bits(k, x, m, real, whole):
    i = cuda.grid(1)
    w = whole[i]
    real[i, 2] = cuda.selp(i % 2 == 1, x[i], x[0])
    real[i, 3] = cuda.fma(m[0, 0], x[i], 1)
    w[1] = cuda.popc(k[i])
    w[4] = cuda.clz(k[i])
    w[5] = cuda.brev(uint32(k[i]))
    w[6] = cuda.ffs(k[i])


@cuda.jit
def lanes(k, x, m, real, whole):
    i = cuda.grid(1)
    whole[i, 0] = cuda.activemask()
    whole[i, 1] = cuda.lanemask_lt()
    whole[i, 2] = cuda.shfl_sync(-1, k[i], 31 - i)


@cuda.jit
def matching_lanes(k, x, m, real, whole):
    i = cuda.grid(1)
    whole[i, 0] = cuda.match_all_sync(0xFFFFFFFF, i // 32)[0]


@cuda.jit
def small_bits(k, x, m, real, whole):
    i = cuda.grid(1)
    whole[i, 0] = cuda.popc(int8(k[i]))
    whole[i, 1] = cuda.clz(uint16(i))


@cuda.jit
def cache_hints(k, x, m, real, whole):
    i = cuda.grid(1)
    real[i, 0] = cuda.ldca(x, i) + cuda.ldcs(m, (1, i % 8))
    cuda.stcg(whole, (i, 0), int64(k[i]))


@cuda.jit
def shared_atomics(k, x, m, real, whole):
    i = cuda.grid(1)
    side = 4
    counts = cuda.shared.array((2, side), dtype=np.uint64)
    peak = cuda.shared.array(shape=2, dtype=x.dtype)
    lock = cuda.shared.array(1, int32)
    if i < 8:
        counts[i // 4, i % 4] = 0
        peak[i % 2] = 0
        lock[0] = 0
    cuda.syncthreads()
    cuda.atomic.add(counts, (i % 2, -1), i)
    cuda.atomic.max(counts, (0, 0), k[i] * k[i])
    cuda.atomic.inc(counts[1], 0, 20)
    cuda.atomic.min(peak, 0, x[i])
    won = cuda.atomic.compare_and_swap(lock, 0, 1) == 0
    cuda.threadfence_block()
    whole[i, 0] = cuda.syncthreads_count(int32(won))
    whole[i, 1] = counts[i % 2, 3]
    whole[i, 2] = counts[i % 2, 0]
    real[i, 0] = peak[0]


@cuda.jit
def ufuncs_into_arrays(k, x, m, real, whole):
    i = cuda.grid(1)
    np.maximum(m[i % 4], x[:8], real[i, :8])
    np.divide(k[:4], 7, real[i, 8:12])
    np.greater(k[:4], k[i], whole[i, :4])
    np.bitwise_xor(k[4:8], k[i], whole[i, 4:8])
    whole[i, 8] = np.logical_xor(k[i], i % 2)
    whole[i, 9] = np.minimum(k[i], 3)
    whole[i, 10] = np.invert(uint8(i))
    whole[i, 11] = np.left_shift(k[i], int32(28))


@cuda.jit
def stops_silently(k, x, m, real, whole):
    i = cuda.grid(1)
    whole[i, 0] = 1
    assert k[i] != 0, "zero"
    whole[i, 1] = 1
    if k[i] < -10:
        raise ValueError("small")
    whole[i, 2] = 1
