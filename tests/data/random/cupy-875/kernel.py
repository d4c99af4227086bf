import cupy
from cupyx import jit


@jit.rawkernel(device=True)
def helper0(p0):
    v1 = cupy.int8(p0)
    v1 = ((cupy.abs(cupy.int8((cupy.int8(v1) & 63))) % v1) & ((cupy.int32(cupy.int8(v1)) ** 2) | (v1 - 31)))
    v1 = (((v1 & 64) % (v1 - v1)) & 31)
    return cupy.int32(((v1 - 6) * cupy.int8(((v1 - v1) % 63))))


@jit.rawkernel(device=True)
def helper2(p0, p1):
    v3 = (cupy.int64(p0) & 4095)
    v4 = cupy.uint16(p1)
    if ((v4 | 127) <= 7):
        return cupy.int64((v4 * v3))
    return cupy.int64(v3)


@jit.rawkernel()
def kernel(a, b, c, d, s, out, total):
    i = jit.grid(1)
    v5 = cupy.uint8((b[i] * 16))
    v6 = cupy.uint8(a[i])
    v7 = (cupy.int32(c[(cupy.int64(v6) % 64)]) & 8191)
    v8 = cupy.int64((v5 + jit.threadIdx.x))
    for k9 in range(1, cupy.int32(((cupy.int64((v6 * a[i])) & 7) + 1)), 1):
        out[i, 9] = (((jit.threadIdx.x * 4) + 0) * (cupy.int64(a[i]) + min(b[i], cupy.int8(i))))
        for k10 in range(cupy.int32(((cupy.int64((b[i] - cupy.int8(i))) % 5) - 2)), 7, 1):
            if ((cupy.int8(i) | 31) < 9):
                v7 = cupy.int32((((i * cupy.uint32(d[i])) ^ min(v5, a[i])) <= 1))
                v5 = cupy.uint8((((cupy.uint16(k9) >> 1) % 32767) * (cupy.int32(cupy.uint64((v5 * a[i]))) % 32767)))
            else:
                v8 = (k9 + cupy.int32(jit.threadIdx.x))
        v6 = cupy.uint8((((((d[i] % v7) % 536870911) + 127) & 536870911) - 5))
    if (((s % cupy.uint32(d[i])) if ((v7 >= v5) or (v6 > 31)) else cupy.uint32((v6 % 32))) >= (v6 // v5)):
        v6 = cupy.uint8((min((v6 * v5), (v6 & a[i])) * 31))
        v8 = (((d[i] ^ 127) % cupy.uint8(i)) // 2)
        k11 = 2
        while k11 < 2 and (not (c[i] <= 127)):
            k11 += 1
            out[i, 7] = ((cupy.int32(v6) - (k11 ^ v6)) | 4)
            v7 = (((cupy.int8(v8) << (cupy.int64((cupy.int32(cupy.int8(v5)) ** 2)) & 7)) - cupy.uint16(v6)) & 8191)
            v7 = (cupy.int32((~((v6 % i) % 1))) % 8191)
    else:
        v6 = cupy.uint8(v8)
    for k12 in range(cupy.int32(((cupy.int64(d[i]) % 8) + 1)), cupy.int32(((cupy.int64((b[i] - cupy.int8(s))) % 5) - 2)), -2):
        out[i, 8] = (c[(cupy.int64(cupy.int64(k12)) & 63)] ^ 32)
    for k13 in range(2, cupy.int32(((cupy.int64((s * (v8 % 1073741823))) % 5) - 2)), -1):
        if (((d[(cupy.int64(i) & 63)] & 536870911) + (cupy.int32((v6 ^ jit.threadIdx.x)) % 536870911)) < 127):
            out[i, 8] = cupy.int64(cupy.uint64((((v8 & 1073741823) - c[i]) // (v6 % 3))))
            v7 = (cupy.int32((min((jit.threadIdx.x << cupy.uint32((cupy.int32(v8) & 3))), (jit.threadIdx.x - cupy.uint32(k13))) * cupy.uint32(v7))) % 8191)
            out[i, 11] = ((cupy.int64(k13) | 127) - 16)
        elif (not (i != v6)):
            if (v5 < jit.threadIdx.x):
                continue
        else:
            if (((i - 8) > a[i]) and (d[i] > i)):
                v5 = cupy.uint8((-(cupy.int32((((d[i] & 536870911) + 64) & min(v6, cupy.uint8(s)))) % 1073741823)))
                v7 = cupy.int32(a[i])
            if ((min(jit.threadIdx.x, cupy.uint32(v6)) + 0) != helper0(v6)):
                if (max(s, cupy.uint32(a[i])) >= 1):
                    continue
                if ((k13 != 1) or (i < 5)):
                    continue
            else:
                v8 = (~cupy.int32((cupy.int32((v5 > 7)) | 4)))
                v7 = (((((c[i] << 4) % 7) & 65535) * ((b[i] * 100) >> (cupy.int32((jit.threadIdx.x * a[i])) % 16))) % 8191)
                v7 = (helper2(((i | 100) % 100), cupy.uint8((a[i] % jit.threadIdx.x))) % 8191)
        if (helper2((v6 - 16), helper2(v5, v6)) > (k13 + a[i])):
            out[i, 10] = helper0(i)
            out[i, 10] = (((k13 + k13) % (k13 // 32)) if ((d[(cupy.int32(k13) % 64)] % 7) != (v8 // v5)) else cupy.int32((v8 < 9)))
            out[i, 11] = ((cupy.abs(v5) >> (cupy.int64(d[(cupy.int64(i) % 64)]) & 15)) - (jit.threadIdx.x % cupy.uint32(v7)))
        else:
            v5 = (i + cupy.uint32(((cupy.int32(d[i]) & 536870911) - 16)))
            out[i, 8] = (((jit.threadIdx.x + cupy.uint32(d[i])) * cupy.uint32((v7 ^ v6))) if (cupy.uint16((v5 ^ v7)) <= 6) else cupy.uint32(v7))
    k14 = cupy.int32(((cupy.int32((s - 8)) % 4) - 1))
    while k14 < cupy.int32(((cupy.int32((s // i)) % 6) + 1)) and ((jit.threadIdx.x ^ jit.threadIdx.x) < 64):
        k14 += 2
        v8 = ((((d[i] ^ cupy.int32(i)) >> 0) & 32767) * (cupy.int32(((v6 + v6) - (jit.threadIdx.x - i))) % 32767))
        if (((s // v6) < 64) or (not (k14 <= c[i]))):
            out[i, 7] = (((v6 | i) >> 6) // 5)
            v8 = helper0(cupy.int32((jit.threadIdx.x + cupy.uint32(k14))))
        elif ((a[i] - v6) < 8):
            for k15 in range(cupy.int32(((cupy.int64(helper2(k14, d[i])) % 8) + 1)), cupy.int32(((cupy.int32(cupy.int32(s)) % 5) - 2)), -1):
                if (d[(cupy.int32(k14) & 63)] > a[i]):
                    break
                v5 = cupy.uint8(helper0(min((~cupy.int32(k14)), (cupy.int32(cupy.int8(jit.threadIdx.x)) ** 2))))
            for k16 in range(cupy.int32(((cupy.int64((cupy.int32(cupy.int8(d[i])) ** 4)) % 5) - 2)), cupy.int32(((cupy.int64((v6 + 16)) & 7) + 1)), 1):
                v8 = ((cupy.abs(i) + cupy.uint32((k14 ^ cupy.int32(i)))) - (~(cupy.int64((v8 >> 7)) % 1073741823)))
                v7 = (((((v8 & 7) & 1073741823) << (cupy.int64(cupy.int8(v8)) & 15)) << (cupy.int32((cupy.int32(cupy.int8(s)) ** 4)) & 3)) % 8191)
                v5 = (((i - 7) ^ cupy.uint32((v5 // d[i]))) >> 1)
    out[i, 0] = v5
    out[i, 1] = v6
    out[i, 2] = v7
    out[i, 3] = v8
