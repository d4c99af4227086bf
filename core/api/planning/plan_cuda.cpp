#include "core/api/planning/planner.h"

namespace ks::api::planning {
Outline outlineCuda(const SourceFile& source)
{
    throw Error(Fault::Input, "unsupported", "CUDA C++ cannot be read", "open a Python kernel", source.path);
}

void planCudaKernel(const Request& request, Translation& /*translation*/)
{
    (void)outlineCuda(request.source);
}
} // namespace ks::api::planning
