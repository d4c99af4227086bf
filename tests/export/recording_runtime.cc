// Stands in for the CUDA runtime under an exported library, and hands each launch to check_launchers.py.
#include <cstddef>

struct Extents {
    unsigned x, y, z;
};

extern "C" {
void (*on_launch)(unsigned blocks, unsigned threads, void** arguments);

int cudaLaunchKernel(const void*, Extents grid, Extents block, void** arguments, std::size_t, void*)
{
    on_launch(grid.x, block.x, arguments);
    return 0;
}

int cudaMallocAsync(std::size_t* address, std::size_t, void*)
{
    *address = std::size_t{1} << 40;
    return 0;
}

#define UNUSED(name)                                                                                                   \
    int name() { return 0; }
UNUSED(cudaFreeAsync)
UNUSED(cudaFuncSetAttribute)
UNUSED(cudaLaunchCooperativeKernel)
UNUSED(__cudaGetKernel)
UNUSED(__cudaInitModule)
UNUSED(__cudaLaunchKernel)
UNUSED(__cudaPopCallConfiguration)
UNUSED(__cudaRegisterFatBinary)
UNUSED(__cudaRegisterFatBinaryEnd)
UNUSED(__cudaRegisterFunction)
UNUSED(__cudaUnregisterFatBinary)
}
