import cupy
from cupyx import jit


@jit.rawkernel()
def kernel(a, b, c, d, s, out, total):
    i = jit.grid(1)
    v0 = cupy.uint8(cupy.uint32(i))
    v1 = cupy.uint16((jit.threadIdx.x // 8))
    v2 = (cupy.int64((s // s)) & 16383)
    v3 = cupy.uint16((c[i] + v2))
    for k4 in range(cupy.int32(((cupy.int32((v1 ^ 4)) % 8) + 1))):
        v3 = cupy.uint16(((cupy.uint8(((-v0) % 127)) + 6) | cupy.int32(max(cupy.abs(jit.threadIdx.x), cupy.uint32(d[(cupy.int32(d[i]) % 64)])))))
        for k5 in range(-1, cupy.int32(((cupy.int32((cupy.uint16((v1 % 32767)) * cupy.uint16((v3 & 32767)))) & 7) + 1)), 2):
            v1 = cupy.uint16(cupy.int32((-cupy.int32((cupy.int32(cupy.int8(v3)) ** 4)))))
            for k6 in range(4):
                out[i, 6] = k5
        v2 = ((((cupy.int32(cupy.int8((cupy.uint16((v1 % 32767)) * cupy.uint16((v1 & 32767))))) ** 3) & 134217727) << 1) % 16383)
    v3 = cupy.uint16((((v2 // 32) & 3) * 64))
    for k7 in range(cupy.int32(((cupy.int64(cupy.int64(jit.threadIdx.x)) & 7) + 1)), cupy.int32(((cupy.int64((cupy.uint16((v3 % 32767)) << (cupy.int32(v0) % 16))) % 5) - 2)), -1):
        for k8 in range(cupy.int32(((cupy.int64((v3 >> (cupy.int32(v2) % 8))) % 5) - 2)), cupy.int32(((cupy.int64(max(s, cupy.uint8(v1))) % 8) + 1)), 1):
            for k9 in range(-2, cupy.int32(((cupy.int64(cupy.abs(v0)) & 7) + 1)), 1):
                v3 = a[i]
            jit.atomic_add(total, (cupy.int64(v3) % 8), cupy.int32(((cupy.int32((max(d[i], cupy.int8(v2)) if ((s % s) != 1) else cupy.int8(v1))) % 100) - 50)))
            for k10 in range(cupy.int32(((cupy.int64(cupy.uint32(v3)) & 7) + 1)), cupy.int32(((cupy.int64((cupy.int32(cupy.int8(a[i])) ** 3)) % 5) - 2)), -1):
                if ((d[i] <= 31) and (k10 == 9)):
                    break
        v1 = cupy.uint16(min(((v3 - cupy.uint16(b[i])) * 4), ((v0 | 7) | (k7 * (cupy.int32(c[i]) % 32767)))))
        v0 = min((-(v0 - v3)), cupy.uint16(b[(cupy.int32((~cupy.int64(v2))) & 63)]))
    v3 = cupy.uint16((cupy.int32(cupy.int8((min(v3, v1) * 4))) ** 3))
    if (d[i] > 3):
        if (max((v2 % 3), (v2 % b[i])) == 6):
            out[i, 6] = ((cupy.int64(b[i]) | (jit.threadIdx.x if (d[i] < jit.threadIdx.x) else cupy.uint32(v1))) - (cupy.int32(cupy.int8(max(c[i], cupy.uint32(v0)))) ** 2))
            if ((i & 5) >= 32):
                v1 = cupy.uint16(max((cupy.int32(cupy.int8((v2 & 2))) ** 2), cupy.int32(c[i])))
                v0 = v1
                v1 = cupy.uint16(cupy.int64(((c[i] >> 9) - 6)))
            else:
                v1 = ((~(i + 4)) ^ cupy.uint32(d[(cupy.int64(cupy.int16(s)) % 64)]))
                v0 = cupy.uint8(cupy.int32((cupy.int64(jit.threadIdx.x) >> 13)))
        else:
            v0 = cupy.uint8((d[(cupy.int64(jit.threadIdx.x) & 63)] - 0))
            if (((v2 * 127) * 100) != 2):
                v3 = cupy.uint16((cupy.int32(cupy.int8((cupy.int32((c[i] < d[i])) << (cupy.int64(cupy.abs(c[i])) & 7)))) ** 3))
                jit.atomic_add(total, (cupy.int32((v0 - v1)) & 7), cupy.int32(((cupy.int32(((jit.threadIdx.x << 2) + 4)) % 100) - 50)))
                v2 = ((cupy.int32(cupy.int8(((c[i] // v2) - 9))) ** 3) & 16383)
            else:
                v3 = cupy.uint16((cupy.int32(cupy.int8(((b[i] * cupy.int8(a[i])) if ((i != 5) and (i > 8)) else cupy.int8((i % jit.threadIdx.x))))) ** 4))
                out[i, 10] = ((-cupy.int8((cupy.int8((d[i] + cupy.int8(c[i]))) % 63))) if (not ((v1 == 8) and (jit.threadIdx.x != jit.threadIdx.x))) else cupy.int8(jit.threadIdx.x))
    v3 = (-min((v1 - v1), (v0 // v3)))
    out[i, 0] = v0
    out[i, 1] = v1
    out[i, 2] = v2
    out[i, 3] = v3
