import cupy
from cupyx import jit


@jit.rawkernel(device=True)
def helper0(p0):
    v1 = (cupy.int32(p0) % 1023)
    v1 = ((((v1 | v1) << 2) if (((cupy.int32(cupy.int8(v1)) ** 4) < 127) and ((v1 * v1) < v1)) else v1) & 1023)
    return cupy.uint16(max((v1 << 0), (v1 + 9)))


@jit.rawkernel()
def kernel(a, b, c, d, s, out, total):
    i = jit.grid(1)
    v2 = cupy.int64(a[i])
    v3 = (cupy.uint32((v2 + a[i])) % 2097151)
    v4 = cupy.uint64((v3 - jit.threadIdx.x))
    out[i, 11] = (((d[i] ^ v2) + 5) + 1)
    for k5 in range(-2, cupy.int32(((cupy.int32(cupy.int8(v4)) % 8) + 1)), 3):
        k6 = cupy.int32(((cupy.int64(c[(cupy.int32(v2) % 64)]) % 4) - 1))
        while k6 < cupy.int32(((cupy.int64((v3 << cupy.uint32((cupy.int32(i) & 3)))) % 6) + 1)) and (cupy.int32(s) != cupy.int64(v4)):
            k6 += 1
            if (((d[i] > a[i]) and (k5 != jit.threadIdx.x)) or (not (v2 < k6))):
                out[i, 9] = s
                v4 = b[i]
                v3 = (cupy.uint32((cupy.int64((s * 9)) * 1)) % 2097151)
            k7 = cupy.int32(((cupy.int32((a[i] if (v3 != 5) else cupy.int8(i))) & 3) - 1))
            while k7 < cupy.int32(((cupy.int32(cupy.int8(c[i])) % 6) + 1)) and ((jit.threadIdx.x - v3) == 0):
                k7 += 1
                v2 = ((((~(cupy.int32((k7 if (cupy.int64(v4) < a[i]) else cupy.int32(b[i]))) & 1073741823)) & 33554431) * 31) % 4095)
                v3 = (cupy.uint32((cupy.int32(cupy.int8((cupy.int32(c[i]) & cupy.int32(max(i, cupy.uint32(v4)))))) ** 2)) % 2097151)
                v4 = cupy.uint64((((((d[i] % 536870911) + (cupy.int32(b[i]) & 536870911)) & 536870911) + (k6 % cupy.int32(v3))) // cupy.uint16(((d[i] & 8388607) * c[i]))))
        k8 = 1
        while k8 < 1 and (cupy.uint8(i) <= 9):
            k8 += 2
            for k9 in range(cupy.int32(((cupy.int64((k5 ^ cupy.int32(i))) % 5) - 2)), cupy.int32(((cupy.int64((s + 32)) & 7) + 1)), 2):
                out[i, 7] = (d[(cupy.int64((k8 // c[i])) % 64)] % ((k5 + k5) - (~cupy.int32(k9))))
                if (cupy.uint8(b[i]) >= v3):
                    continue
                out[i, 9] = c[i]
            v4 = v3
            v2 = cupy.int64((i << 2))
        for k10 in range(-1, cupy.int32(((cupy.int64(k5) % 8) + 1)), 1):
            if ((not (cupy.int64(b[i]) != 127)) or ((jit.threadIdx.x << (cupy.int64(k10) & 7)) == 31)):
                jit.atomic_add(total, (cupy.int64(cupy.int32(d[i])) & 7), cupy.int32(((cupy.int32(((k10 * 16) if (cupy.uint16(d[i]) >= cupy.int64(v4)) else cupy.int32((-cupy.int8((cupy.int8(c[i]) % 63)))))) % 100) - 50)))
                v4 = cupy.uint64((((k10 & cupy.int32(v3)) << (cupy.int32((v4 + cupy.uint64(k10))) & 7)) >> (cupy.int64(cupy.int32(((a[i] ^ 1) < 64))) % 4)))
                v3 = (cupy.uint32(v2) & 2097151)
            v4 = (~min(v4, cupy.uint64((s | s))))
            v3 = ((((~b[i]) * 0) * 32) & 2097151)
    if (max((a[i] * cupy.int8(v4)), cupy.int8((v3 // i))) < 64):
        v2 = cupy.int64(s)
        v3 = ((helper0(helper0(v4)) & v3) & 2097151)
        k11 = cupy.int32(((cupy.int64((v4 if (jit.threadIdx.x <= 2) else cupy.uint64(c[i]))) % 4) - 1))
        while k11 < cupy.int32(((cupy.int32((v3 % cupy.uint32(d[i]))) % 6) + 1)) and ((v2 <= 32) and (cupy.int64(v4) == v2)):
            k11 += 2
            v4 = (v3 * 100)
    else:
        if (((s - s) + 9) != min(v2, cupy.int64(a[i]))):
            v3 = ((((v3 * cupy.uint32(a[i])) | (i - 32)) - cupy.uint32((cupy.int32(cupy.int8((cupy.int32(cupy.int8(v2)) ** 3))) ** 4))) % 2097151)
            if (helper0((i % 4)) < (s - s)):
                out[i, 6] = ((cupy.abs((cupy.int32(d[i]) & 1073741823)) % cupy.int32((cupy.int64(b[i]) == jit.threadIdx.x))) * (cupy.int64((v3 + 31)) % 1073741823))
                v2 = ((((v2 + d[i]) % 2) + (helper0(jit.threadIdx.x) - 9)) % 4095)
        if ((cupy.int32(cupy.int8((v4 ^ s))) ** 3) != d[(cupy.int64(v4) & 63)]):
            v3 = v3
        else:
            v4 = (v4 << 2)
            v3 = (min(cupy.abs((v3 + jit.threadIdx.x)), cupy.uint32(((c[i] - cupy.int8(b[i])) % cupy.int8((s if (a[i] >= 9) else cupy.uint8(v4)))))) % 2097151)
            for k12 in range(6):
                v3 = (cupy.uint16((c[i] ^ 3)) if (cupy.uint32((s >> 1)) <= v2) else cupy.uint16(b[(cupy.int64(b[i]) % 64)]))
        out[i, 9] = a[(cupy.int32((cupy.int32((i < s)) * (v2 + 127))) & 63)]
    out[i, 11] = (jit.threadIdx.x & ((jit.threadIdx.x // jit.threadIdx.x) + 7))
    v4 = i
    if (cupy.int32((v2 | cupy.int64(b[i]))) <= 9):
        v2 = ((cupy.int16((s | jit.threadIdx.x)) << 5) & 4095)
        if (cupy.int64(((jit.threadIdx.x & b[i]) % i)) == 9):
            v4 = (((v4 * 16) % cupy.uint64((v2 % 8))) << cupy.uint64((cupy.int32(((s - 5) % 0)) % 8)))
            out[i, 8] = (cupy.int32(cupy.int8(((i + 1) * 6))) ** 2)
            out[i, 7] = cupy.int64((max((~i), cupy.uint32(cupy.int32((s >= 7)))) + b[i]))
        for k13 in range(cupy.int32(((cupy.int32((c[i] * 5)) % 5) - 2)), cupy.int32(((cupy.int32(max(v3, i)) & 7) + 1)), 1):
            for k14 in range(5):
                v4 = cupy.uint64((-cupy.int64(cupy.int64(v2))))
            for k15 in range(7):
                v3 = (cupy.uint32(k15) % 2097151)
            out[i, 8] = min((cupy.uint32(c[i]) + 9), cupy.uint32((~cupy.int64((v2 if (i == 16) else cupy.int64(i))))))
    elif ((jit.threadIdx.x ^ 9) == 64):
        for k16 in range(-2, 5, 2):
            out[i, 11] = ((max(i, cupy.uint32(s)) >> cupy.uint32((cupy.int32((v2 + d[i])) % 8))) ^ cupy.uint32((helper0(b[i]) * 7)))
        if (cupy.int64((s * v3)) == 8):
            if ((v3 * v3) == s):
                return
            v3 = (cupy.uint32(v2) & 2097151)
        else:
            if ((cupy.int32((v2 < s)) * (v2 << 8)) != 32):
                v2 = (cupy.int32((cupy.int64((v4 * i)) > 2)) >> 1)
                v2 = (((cupy.int16(v3) | 100) | 7) & 4095)
            elif ((cupy.int64(v4) != d[i]) or (s == 6)):
                v3 = cupy.uint16(((~helper0((i ^ i))) & 32767))
                v2 = (cupy.int64((((v3 % jit.threadIdx.x) * b[i]) ^ cupy.uint64((c[i] % cupy.int8((v4 * b[i])))))) & 4095)
        v3 = (cupy.uint32(cupy.int32((((v3 == v3) or (cupy.int64(v4) >= 6)) or (not (s <= s))))) & 2097151)
    out[i, 0] = v2
    out[i, 1] = v3
    out[i, 2] = cupy.int64(v4)
