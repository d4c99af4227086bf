import cupy
from cupyx import jit


@jit.rawkernel()
def kernel(a, b, c, d, s, out, total):
    i = jit.grid(1)
    v0 = cupy.int8((jit.threadIdx.x + cupy.uint32(d[i])))
    v1 = cupy.uint8((jit.threadIdx.x - 9))
    v2 = cupy.int32(max(v1, cupy.uint8(v0)))
    v3 = (cupy.int64(d[(cupy.int64(v2) % 64)]) & 524287)
    v4 = cupy.int16((cupy.int16((a[i] * v0)) % 4095))
    v0 = cupy.int32(((jit.threadIdx.x % cupy.uint32(a[i])) % cupy.uint32((v0 * (c[i] % 32767)))))
    k5 = cupy.int32(((cupy.int32((cupy.int32(cupy.int8(v4)) ** 3)) & 3) - 1))
    while k5 < cupy.int32(((cupy.int32(s) % 6) + 1)) and ((v4 == 8) and (c[i] > v2)):
        k5 += 1
        if (cupy.abs((cupy.int32(d[i]) % 1073741823)) != jit.threadIdx.x):
            break
    v0 = (((v3 << 1) >> 11) - ((v1 if (jit.threadIdx.x != c[i]) else cupy.uint8(d[i])) << (cupy.int64((v4 - cupy.int16(jit.threadIdx.x))) % 16)))
    v3 = ((((v3 + 4) ^ a[(cupy.int64(v1) % 64)]) * v4) % 524287)
    if ((d[(cupy.int32(v2) & 63)] ^ (cupy.int32(cupy.int8(v0)) ** 2)) > (v1 if (v4 == a[i]) else cupy.uint8(v2))):
        v2 = ((cupy.int32((i * v3)) if ((-cupy.int8((cupy.int8(max(v0, cupy.int8(c[i]))) % 63))) < 8) else cupy.int32(((i - 2) if ((~v1) != b[i]) else cupy.uint32(cupy.int32((v1 == v2)))))) % 262143)
    out[i, 0] = v0
    out[i, 1] = v1
    out[i, 2] = v2
    out[i, 3] = v3
    out[i, 4] = v4
