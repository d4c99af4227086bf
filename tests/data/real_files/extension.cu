// A PyTorch extension as people keep one, with a kernel for each kind of argument.
#include <torch/extension.h>
#include <ATen/cuda/CUDAContext.h>
#include <cublasLt.h>
#include <vector>

#define TAPS 3
const float up = 2.0f;
const float down = -up;

namespace filters {
static __constant__ float taps[TAPS], gain;
}

struct Matrix {
    int width, height;
    const float* values;
};

struct Scale {
    float factor;
    __device__ float operator()(float x) const { return factor * x; }
    void upload() { cudaMemcpyToSymbol(filters::gain, &factor, sizeof factor); }
};

__global__ void broken(float* x) { x[0] = undeclared_helper(x[1]); }

__global__ void smooth(const float* x, float* y, int n)
{
    uint i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i + TAPS <= n)
        for (int k = 0; k < TAPS; ++k)
            y[i] += filters::gain * filters::taps[k] * x[i + k];
}

template <typename scalar_t>
__global__ void negate(const torch::PackedTensorAccessor32<scalar_t, 2, torch::RestrictPtrTraits> x,
                       torch::PackedTensorAccessor32<scalar_t, 2, torch::RestrictPtrTraits> y)
{
    const int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < x.size(0) && column < x.size(1))
        y[row][column] = x[row][column] * down / 2;
}

__global__ void trace(const Matrix m, Scale scale, float* y)
{
    for (int i = 0; i < m.height; ++i)
        y[0] += scale(m.values[i * m.width + i]);
}

__global__ void last_of_rows(float** rows, float* y) { y[threadIdx.x] = rows[threadIdx.x][1]; }
__global__ void fetch(cudaTextureObject_t table, int* y) { y[threadIdx.x] = tex1Dfetch<int>(table, 2 - threadIdx.x); }
__global__ void sample(cudaTextureObject_t image, float* y) { y[0] = tex2D<float2>(image, 1.0f, 0.5f).y; }

__global__ void bump(cudaSurfaceObject_t image)
{
    surf2Dwrite(surf2Dread<float>(image, 4, 1) + 10, image, 4, 1);
}

template <int ROWS, int UNROLL, bool NEGATE>
__global__ void fill(int* y)
{
    y[threadIdx.y * blockDim.x + threadIdx.x] = NEGATE ? -ROWS : ROWS * UNROLL;
}

template <int ROWS>
void launch_fill(torch::Tensor y)
{
    constexpr int unroll = ROWS / 2;
    dim3 block(2, ROWS);
    fill<ROWS, unroll, false><<<1, block, 0, at::cuda::getCurrentCUDAStream()>>>(y.data_ptr<int>());
}

void run(torch::Tensor y) { launch_fill<4>(y); }

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("run", &run); }
