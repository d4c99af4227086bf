// Enough of CUDA for a host compiler to run generated kernels whose threads never wait for each other.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#define __global__
#define __device__
#define __forceinline__ inline

using std::abs, std::copysign, std::fabs, std::floor, std::fmod, std::isfinite, std::isinf, std::isnan;

static struct {
    unsigned x, y, z;
} threadIdx, blockIdx, blockDim, gridDim;

template <class T>
T min(T a, T b)
{
    return a < b ? a : b;
}

template <class T>
T max(T a, T b)
{
    return a < b ? b : a;
}

inline int atomicAdd(int* address, int step)
{
    return std::exchange(*address, *address + step);
}

template <class... Parameters>
void launch(void (*kernel)(Parameters...), void** arguments, unsigned grid, unsigned block)
{
    gridDim = {grid, 1, 1};
    blockDim = {block, 1, 1};
    for (blockIdx.x = 0; blockIdx.x < grid; ++blockIdx.x) {
        for (threadIdx.x = 0; threadIdx.x < block; ++threadIdx.x) {
            [&]<std::size_t... I>(std::index_sequence<I...>) {
                kernel(*static_cast<Parameters*>(arguments[I])...);
            }(std::index_sequence_for<Parameters...>());
        }
    }
}
