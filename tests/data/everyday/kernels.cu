// CUDA C++ kernels with one plain limit each.
__global__ void scale(const float4* x, float4* out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float4 v = x[i];
        out[i] = make_float4(2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w);
    }
}

__global__ void row_sums(const float* x, float* out, int columns)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float total = 0;
    for (int j = 0; j < columns; ++j) {
        float value = x[(size_t)row * columns + j];
        total += value;
    }
    out[row] = total;
}

__global__ void flip(const float* x, float* out, int n)
{
    __shared__ float tile[32][32];
    for (int k = threadIdx.y; k < 32; k += 8)
        tile[k][threadIdx.x] = x[(blockIdx.y * 32 + k) * n + blockIdx.x * 32 + threadIdx.x];
    __syncthreads();
    for (int k = threadIdx.y; k < 32; k += 8) {
        float value = tile[threadIdx.x][k];
        out[(blockIdx.x * 32 + k) * n + blockIdx.y * 32 + threadIdx.x] = value;
    }
}

__global__ void logistic(const float* x, float* out, int rounds)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double value = x[i];
    for (int k = 0; k < rounds; ++k)
        value = 3.7 * value * (1.0 - value);
    out[i] = value;
}
