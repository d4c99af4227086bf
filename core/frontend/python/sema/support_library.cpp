#include "core/frontend/python/sema/support_library.h"

#include "core/frontend/python/sema/host/evaluator.h"

namespace ks::sema {
namespace {
constexpr const char* kSupportSource = R"py(
def rotate_left(x, count):
    return (x << count) | (x >> (64 - count))

def xoroshiro128p_next(states, index):
    state = states[index]
    s0 = state.s0
    s1 = state.s1
    mixed = s0 ^ s1
    state.s0 = rotate_left(s0, 55) ^ mixed ^ (mixed << 14)
    state.s1 = rotate_left(mixed, 36)
    return s0 + s1

def xoroshiro128p_uniform_float64(states, index):
    return float64(xoroshiro128p_next(states, index) >> 11) * 2.0 ** -53

def xoroshiro128p_uniform_float32(states, index):
    return float32(xoroshiro128p_uniform_float64(states, index))

def xoroshiro128p_normal_float32(states, index):
    u1 = xoroshiro128p_uniform_float32(states, index)
    u2 = xoroshiro128p_uniform_float32(states, index)
    return math.sqrt(float32(-2) * math.log(u1)) * math.cos(float32(math.tau) * u2)

def xoroshiro128p_normal_float64(states, index):
    u1 = xoroshiro128p_uniform_float32(states, index)
    u2 = xoroshiro128p_uniform_float32(states, index)
    return math.sqrt(-2.0 * math.log(u1)) * math.cos(math.tau * u2)

def init_xoroshiro128p_state(states, index, seed):
    z = uint64(seed) + uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> 30)) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> 27)) * uint64(0x94D049BB133111EB)
    states[index].s0 = states[index].s1 = z ^ (z >> 31)

def xoroshiro128p_jump(states, index):
    s0 = s1 = uint64(0)
    for word in (uint64(0xBEAC0467EBA5FACB), uint64(0xD86B048B86AA9922)):
        for bit in range(64):
            if (word >> bit) & uint64(1):
                s0 ^= states[index].s0
                s1 ^= states[index].s1
            xoroshiro128p_next(states, index)
    states[index].s0 = s0
    states[index].s1 = s1

def round_to_digits(x, digits):
    if not math.isfinite(x):
        return x
    if digits < 0:
        unit = 10.0 ** -digits
        return np.rint(x / unit) * unit
    # 1e22 is the largest power of ten that a float64 holds exactly.
    fine = 1e22 if digits > 22 else 1.0
    scale = 10.0 ** (digits - 22 if digits > 22 else digits)
    scaled = x * scale * fine
    return x if math.isinf(scaled) else np.rint(scaled) / fine / scale

def greatest_common_divisor(a, b):
    while b != 0:
        a, b = b, a % b
    return abs(a)

def log_add_exp(a, b):
    if a == b:
        return a + type(a)(math.log(2.0))
    return np.maximum(a, b) + math.log1p(math.exp(-abs(a - b)))

def thread_rank():
    return (cuda.threadIdx.z * cuda.blockDim.y + cuda.threadIdx.y) * cuda.blockDim.x + cuda.threadIdx.x

def cub_sum(a, b):
    return type(a)(a + b)

def cub_max(a, b):
    return b if b > a else a

def cub_min(a, b):
    return b if b < a else a

def warp_reduce(value, combine, lanes):
    mask = (1 << lanes) - 1
    offset = 1
    while offset < 32:
        other = cuda.shfl_down_sync(mask, value, min(offset, max(lanes - 1 - cuda.laneid, 0)))
        if cuda.laneid + offset < lanes:
            value = combine(value, other)
        offset *= 2
    return value

def block_reduce(partials, value, combine, threads):
    rank = thread_rank()
    value = warp_reduce(value, combine, min(threads - rank // 32 * 32, 32))
    if rank % 32 == 0:
        partials[rank // 32] = value
    cuda.syncthreads()
    if rank == 0:
        for warp in range(1, (threads + 31) // 32):
            value = combine(value, partials[warp])
    return value

def round_to_bfloat16(x, mode):
    near = bfloat16(x)
    towards_zero = mode == "_rz" or (x > 0) == (mode == "_rd")
    step = 0
    if abs(float64(near)) > abs(x) if towards_zero else abs(float64(near)) < abs(x):
        step = -1 if towards_zero else 1
    return uint16(near.view(uint16) + step).view(bfloat16)

def saturated(x):
    return bfloat16(min(float32(x), float32(1)) if x > bfloat16(0) else float32(0))

def rectified(x):
    return bfloat16(0) if x < bfloat16(0) else x

def sign_of_infinity(x):
    return int32(math.copysign(1.0, x) if math.isinf(x) else 0)

def array_var(a):
    mean = a.mean()
    total = 0.0
    for x in a.flat:
        total += abs(x - mean) ** 2
    return type(abs(mean))(total / a.size)

def array_std(a):
    return math.sqrt(array_var(a))

def array_norm(a):
    return math.sqrt(np.sum(np.abs(a) * np.abs(a)))

def array_nansum(a):
    total = type(a[:0].sum())(0)
    for x in a.flat:
        if x == x:
            total += x
    return total

def array_nanprod(a):
    total = type(a[:0].sum())(1)
    for x in a.flat:
        if x == x:
            total *= x
    return total

def array_count_nonzero(a):
    count = 0
    for x in a.flat:
        count += x != 0
    return count

def array_nanmean(a):
    count = 0
    for x in a.flat:
        count += x == x
    return type(a[:0].mean())(array_nansum(a) / count)

def array_nanmin(a):
    least = a.min()
    for x in a.flat:
        if x < least or least != least:
            least = x
    return least

def array_nanmax(a):
    most = a.max()
    for x in a.flat:
        if x > most or most != most:
            most = x
    return most

def position_of(a, wanted):
    for position, x in enumerate(a.flat):
        if x == wanted or x != x:
            return position
    return 0

def array_argmin(a):
    return position_of(a, a.min())

def array_argmax(a):
    return position_of(a, a.max())

def sort_row(a):
    # Shell's sort needs no stack and no memory, and is insertion for the short rows that threads have. NaN goes last.
    gap = 1
    while gap < len(a) // 9:
        gap = 3 * gap + 1
    while gap > 0:
        for k in range(gap, len(a)):
            x = a[k]
            at = k
            while at >= gap and (x < a[at - gap] or (x == x and a[at - gap] != a[at - gap])):
                a[at] = a[at - gap]
                at -= gap
            a[at] = x
        gap //= 3

def array_sort(a):
    if a.ndim == 1:
        sort_row(a)
    else:
        for k in range(len(a)):
            array_sort(a[k])

def copy_together(rank, threads, target, source, count):
    for k in range(rank, count, threads):
        target[k] = source[k]
)py";
} // namespace

const FunctionDef& supportFunction(World& world, const std::string& name)
{
    if (world.support == nullptr)
        world.support = &host::Evaluator(world).load({"<built in>", kSupportSource});
    return *world.support->globals->names.at(name).function;
}
} // namespace ks::sema
