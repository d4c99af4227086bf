import cupy
from cupyx import jit


@jit.rawkernel(device=True)
def helper0(p0):
    v1 = cupy.uint16(p0)
    v1 = cupy.uint8((cupy.int8(v1) % cupy.int8((v1 - v1))))
    return cupy.int16(((v1 ^ 9) // (~v1)))


@jit.rawkernel(device=True)
def helper2(p0):
    v3 = cupy.int32(p0)
    if (cupy.int8((v3 if (v3 != v3) else v3)) >= (v3 >> (cupy.int64(v3) % 4))):
        v3 = ((v3 % 536870911) - ((-(cupy.int32((~(cupy.int32(v3) % 1073741823))) % 1073741823)) & 536870911))
        v3 = v3
    elif (helper0(v3) < v3):
        v3 = (((v3 << (cupy.int64(v3) % 8)) + 3) + (v3 ^ 3))
        if ((v3 < 31) or (v3 <= 31)):
            return cupy.int16((v3 % 7))
    else:
        if (v3 == 7):
            return cupy.int16(cupy.int16(v3))
    v3 = (v3 % (cupy.int64(v3) // cupy.int32(v3)))
    return cupy.int16(helper0(v3))


@jit.rawkernel()
def kernel(a, b, c, d, s, out, total):
    i = jit.grid(1)
    v4 = cupy.int8((i if (jit.threadIdx.x < 31) else cupy.uint32(s)))
    v5 = (cupy.uint32(helper0(s)) & 1048575)
    v6 = cupy.uint8((v5 & cupy.uint32(s)))
    v7 = cupy.int32((a[i] + 64))
    v8 = cupy.int8((cupy.int32(cupy.int8(jit.threadIdx.x)) ** 4))
    v5 = ((cupy.uint64(cupy.int32((s >= v7))) & (cupy.uint64(a[i]) if ((v8 - v4) < 6) else cupy.uint64((v8 ^ 9)))) % 1048575)
    v5 = ((cupy.uint32((v6 * d[i])) + 8) & 1048575)
    out[i, 8] = ((cupy.uint8(((~d[i]) & 127)) + 7) if ((-cupy.int8((cupy.int8((s * v4)) % 63))) > (v4 + cupy.int8(v5))) else cupy.int32((c[(cupy.int32(c[i]) & 63)] * min(v8, cupy.int8(v5)))))
    v5 = (cupy.uint32(cupy.int32(d[(cupy.int32((d[i] | cupy.uint8(v8))) % 64)])) & 1048575)
    k9 = -1
    while k9 < 6 and (((b[i] % 134217727) << 2) < a[i]):
        k9 += 1
        v6 = cupy.uint8(c[i])
    for k10 in range(0, 4, 3):
        out[i, 7] = helper2(s)
    out[i, 0] = v4
    out[i, 1] = v5
    out[i, 2] = v6
    out[i, 3] = v7
    out[i, 4] = v8
