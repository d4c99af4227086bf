extern "C" __global__ void matmul(const float* a, const float* b, float* c, int n) {
  __shared__ float ta[16][16], tb[16][16];
  int tx = threadIdx.x, ty = threadIdx.y, col = blockIdx.x * 16 + tx, row = blockIdx.y * 16 + ty;
  float total = 0;
  for (int base = 0; base < n; base += 16) {
    ta[ty][tx] = a[row * n + base + tx];
    tb[ty][tx] = b[(base + ty) * n + col];
    __syncthreads();
    for (int k = 0; k < 16; ++k) total += ta[ty][k] * tb[k][tx];
    __syncthreads();
  }
  c[row * n + col] = total;
}
