// SPDX-License-Identifier: MIT-0
// Helpers for generated code that make sense only on a GPU. NVRTC compiles these with no headers.

// section opaque
// Hides a constant from the compiler's warnings.
template <class T>
__device__ T opaque(T constant)
{
    return constant;
}

// section infinity
template <class T>
__device__ T infinity()
{
    return T(__int_as_float(0x7f800000));
}

// section not_a_number
template <class T>
__device__ T not_a_number()
{
    return T(__int_as_float(0x7fc00000));
}

// section wrapping_add
// a + b, which may overflow.
template <class T>
__device__ T wrapping_add(T a, T b)
{
    return sizeof(T) == 4 ? T((unsigned)a + b) : T((unsigned long long)a + b);
}

// section wrapping_sub
// a - b, which may overflow.
template <class T>
__device__ T wrapping_sub(T a, T b)
{
    return sizeof(T) == 4 ? T((unsigned)a - b) : T((unsigned long long)a - b);
}

// section wrapping_mul
// a * b, which may overflow.
template <class T>
__device__ T wrapping_mul(T a, T b)
{
    return sizeof(T) == 4 ? T((unsigned)a * b) : T((unsigned long long)a * b);
}

// section wrapping_neg
// -a, where the least value stays as it is.
template <class T>
__device__ T wrapping_neg(T a)
{
    return wrapping_sub(T(0), a);
}

// section wrapping_abs
// |a|, where the least value stays as it is.
template <class T>
__device__ T wrapping_abs(T a)
{
    return a < 0 ? wrapping_neg(a) : a;
}

// section negate_short
// -a in 16 bits. Written plainly, it comes out of ptxas 13.0 as +32768 for -32768.
__device__ inline short negate_short(long long a)
{
    int negated = int(0u - unsigned(a));
    asm("" : "+r"(negated));
    return short(negated);
}

// section lane_id
__device__ inline int lane_id()
{
    int lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

// section lanes_below
__device__ inline int lanes_below()
{
    int mask;
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(mask));
    return mask;
}

// section match_all
// The mask if all its lanes hold the same value, and otherwise 0.
template <class T>
__device__ unsigned match_all(unsigned mask, T held)
{
    int agree;
    return __match_all_sync(mask, held, &agree);
}

// section dynamic_shared_size
// How many elements fit in the launch's dynamic shared memory.
template <class T>
__device__ int dynamic_shared_size()
{
    unsigned bytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    return bytes / unsigned(sizeof(T));
}

// section grid_sync
// Waits for the whole grid, as cooperative_groups::this_grid().sync() does and on the same counter, which the driver
// gives to each cooperative launch. That header takes a second to compile.
__device__ inline void grid_sync()
{
    __syncthreads();
    if (threadIdx.x + threadIdx.y + threadIdx.z == 0) {
        unsigned high, low;
        asm("mov.u32 %0, %%envreg1;" : "=r"(high));
        asm("mov.u32 %0, %%envreg2;" : "=r"(low));
        if ((high | low) == 0)
            __trap(); // The launch was not cooperative.
        unsigned* arrived = (unsigned*)((unsigned long long)high << 32 | low) + 1;
        // The blocks' shares add up to 2^31, so the top bit flips when the last one arrives.
        const unsigned blocks = gridDim.x * gridDim.y * gridDim.z;
        const unsigned share = blockIdx.x + blockIdx.y + blockIdx.z == 0 ? 0x80000000u - (blocks - 1) : 1;
        __threadfence();
        const unsigned before = atomicAdd(arrived, share);
        while (((before ^ *(volatile unsigned*)arrived) & 0x80000000u) == 0) {
        }
        __threadfence();
    }
    __syncthreads();
}

// section atomic_update
// Replaces *address by change(*address) in one step, and returns the old value. An element of under four bytes is
// changed within the word that holds it.
template <class T, class Change>
__device__ T atomic_update(T* address, Change change)
{
    using Whole = typename Word<sizeof(T) < 4 ? 4 : sizeof(T)>::type;
    using Part = typename Word<sizeof(T)>::type;
    const int byte = int((unsigned long long)address % sizeof(Whole));
    Whole* whole = (Whole*)((char*)address - byte);
    for (Whole seen = *(volatile Whole*)whole;;) {
        const Part old = Part(seen >> 8 * byte);
        const Whole flips = Whole(Part(old ^ to_word(T(change(bit_cast<T>(old)))))) << 8 * byte;
        const Whole found = flips == 0 ? seen : atomicCAS(whole, seen, seen ^ flips);
        if (found == seen)
            return bit_cast<T>(old);
        seen = found;
    }
}

// section atomic_compare_exchange
// Compares bits, as the hardware does.
template <class T>
__device__ T atomic_compare_exchange(T* address, T expected, T desired)
{
    return atomic_update(address, [=](T old) { return to_word(old) == to_word(expected) ? desired : old; });
}

// section atomic_add_parts
// Each part is added atomically, though not both at once.
template <class T>
__device__ complex<T> atomic_add_parts(complex<T>* address, complex<T> z)
{
    return {atomicAdd(&address->real, z.real), atomicAdd(&address->imag, z.imag)};
}

// section exit_thread
__device__ inline void exit_thread()
{
    asm volatile("exit;" ::: "memory");
}

// section Status
// The host zeroes this before a run and reads it afterwards.
struct Status {
    unsigned failures, site, block[3], thread[3];
    long long index, extent, axis;
    unsigned long long allocs, frees, handle_allocs, handle_frees;
};
extern "C" {
__device__ Status ks_status;
}

// section report_failure needs Status
// The first thread to fail says where.
__device__ __noinline__ void report_failure(unsigned site, long long index = 0, long long extent = 0, int axis = 0)
{
    if (atomicAdd(&ks_status.failures, 1) != 0)
        return;
    ks_status.site = site;
    ks_status.block[0] = blockIdx.x;
    ks_status.block[1] = blockIdx.y;
    ks_status.block[2] = blockIdx.z;
    ks_status.thread[0] = threadIdx.x;
    ks_status.thread[1] = threadIdx.y;
    ks_status.thread[2] = threadIdx.z;
    ks_status.index = index;
    ks_status.extent = extent;
    ks_status.axis = axis;
}

// section checked
// Ends the thread unless the index is within [0, extent), or within [-extent, extent) if it wraps.
template <bool Wraps = false>
__device__ long long checked(long long index, long long extent, int axis, unsigned site)
{
    if (index < (Wraps ? -extent : 0) || index >= extent) {
        report_failure(site, index, extent, axis);
        exit_thread();
    }
    return index < 0 ? index + extent : index;
}

// section Counted needs Status
// A share of a block on the device's heap, which starts with the number of shares. Shares stay within one thread.
struct Counted {
    long long* shares;

    __device__ Counted(Borrowed = {}) : shares(nullptr) {}
    __device__ explicit Counted(void* block) : shares((long long*)block) { *shares = 1; }
    __device__ Counted(const Counted& other) : shares(other.shares)
    {
        if (shares)
            ++*shares;
    }
    __device__ Counted& operator=(Counted other)
    {
        long long* previous = shares;
        shares = other.shares;
        other.shares = previous;
        return *this;
    }
    __device__ ~Counted()
    {
        if (!shares || --*shares != 0)
            return;
        free(shares);
        atomicAdd(&ks_status.frees, 1ull);
        atomicAdd(&ks_status.handle_frees, 1ull);
    }
};

// section allocate
// Ends the thread if an extent is negative or the heap is full.
template <class T, class Index = int, class... Extents>
__device__ View<T, sizeof...(Extents), Index, Counted> allocate(unsigned site, Extents... extents)
{
    constexpr int header = 16;
    constexpr long long limit = 1ll << 30;
    const long long lengths[] = {1, (long long)extents...};
    long long count = 1;
    for (const long long length : lengths)
        count = count < 0 || length < 0 || length > limit || count * length > limit ? -1 : count * length;
    char* block = count < 0 ? nullptr : (char*)malloc(header + count * sizeof(T));
    if (!block) {
        report_failure(site);
        exit_thread();
    }
    atomicAdd(&ks_status.allocs, 1ull);
    atomicAdd(&ks_status.handle_allocs, 1ull);
    View<T, sizeof...(Extents), Index, Counted> array = row_major<Index>((T*)(block + header), extents...);
    array.owner = Counted(block);
    return array;
}
