// Give the template another type under Compile options.
template <typename T>
__global__ void warp_sum(const T* values, T* total, int n)
{
    T sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        sum += values[i];
    for (int gap = warpSize / 2; gap > 0; gap /= 2)
        sum += __shfl_down_sync(0xffffffff, sum, gap);
    if (threadIdx.x % warpSize == 0)
        atomicAdd(total, sum);
}
