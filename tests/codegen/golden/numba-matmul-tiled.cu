constexpr int TILE = 8;

extern "C" __global__ void matmul(
    const float* __restrict__ A, int A_shape0, int A_shape1,
    const float* __restrict__ B, int B_shape0, int B_shape1,
    float* C, int C_shape0, int C_shape1)
{
    __shared__ float patch_a[TILE][TILE];
    __shared__ float patch_b[TILE][TILE];
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int tx = threadIdx.x;
    int ty = threadIdx.y;
    int inner = A_shape1;

    float acc = 0.0f;
    for (int start = 0; start < inner; start += TILE) {
        patch_a[ty][tx] = row < A_shape0 && start + tx < inner ? A[row * A_shape1 + start + tx] : 0.0f;
        patch_b[ty][tx] = col < B_shape1 && start + ty < inner ? B[(start + ty) * B_shape1 + col] : 0.0f;
        __syncthreads();
        for (int k = 0; k < TILE; ++k) {
            acc += patch_a[ty][k] * patch_b[k][tx];
        }
        __syncthreads();
    }

    if (row < C_shape0 && col < C_shape1) {
        C[row * C_shape1 + col] = acc;
    }
}
