namespace ks {
// A negative index counts from the end.
template <class T>
__device__ T wrap(T index, T extent)
{
    return index < 0 ? index + extent : index;
}
} // namespace ks

constexpr int CHUNK = 128;
constexpr int THREADS = 64;

extern "C" __global__ void exclusive_scan(
    const int* __restrict__ values, int values_size,
    long long* prefix, int prefix_size,
    long long* totals, int totals_size)
{
    __shared__ long long tree[CHUNK];
    int t = threadIdx.x;
    long long base = (long long)blockIdx.x * CHUNK;
    const int items[] = {t + 0, t + THREADS};
    for (int position = 0; position < 2; ++position) {
        int slot = items[position];
        tree[slot] = base + slot < values_size ? values[base + slot] : 0;
    }

    int span = 1;
    while (span < CHUNK) { // upwards: partial sums
        __syncthreads();
        int right = (t + 1) * 2 * span - 1;
        if (right < CHUNK) {
            tree[right] += tree[ks::wrap(right - span, 128)];
        }
        span <<= 1;
    }

    if (t == 0) {
        totals[blockIdx.x] = tree[127];
        tree[127] = 0;
    }

    while (span > 1) { // downwards: hand the sums out
        span >>= 1;
        __syncthreads();
        int right = (t + 1) * 2 * span - 1;
        if (right < CHUNK) {
            long long held = tree[right] + tree[ks::wrap(right - span, 128)];
            tree[ks::wrap(right - span, 128)] = tree[right];
            tree[right] = held;
        }
    }
    __syncthreads();

    for (int slot = t; slot < CHUNK; slot += THREADS) {
        if (base + slot < values_size) {
            prefix[base + slot] = tree[slot];
        }
    }
}
