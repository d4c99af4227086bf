#include "core/frontend/frontend.h"
#include "core/frontend/python/sema/intrinsics/intrinsic.h"

namespace ks::frontend {
std::vector<Builtin> builtins(Dialect dialect)
{
    std::vector<Builtin> names;
    if (dialect == Dialect::CudaCpp) {
        for (const std::string_view name : sema::splitWords("threadIdx blockIdx blockDim gridDim warpSize __global__ "
                                                            "__device__ __shared__ __constant__ __restrict__"))
            names.push_back({std::string(name)});
        static constexpr std::pair<const char*, const char*> functions[] = {
            {"__syncthreads __threadfence __threadfence_block __activemask", "()"},
            {"__syncwarp", "(mask)"},
            {"atomicAdd atomicSub atomicMin atomicMax atomicAnd atomicOr atomicXor atomicExch atomicInc atomicDec",
             "(address, value)"},
            {"atomicCAS", "(address, expected, value)"},
            {"__shfl_sync __shfl_up_sync __shfl_down_sync __shfl_xor_sync", "(mask, value, lane, width)"},
            {"__all_sync __any_sync __ballot_sync", "(mask, predicate)"},
            {"sqrtf rsqrtf expf logf sinf cosf tanhf fabsf floorf ceilf __popc __clz __ldg", "(x)"},
            {"fminf fmaxf powf atan2f hypotf", "(x, y)"},
            {"fmaf", "(x, y, z)"}};
        for (const auto& [words, arguments] : functions) {
            for (const std::string_view name : sema::splitWords(words))
                names.push_back({std::string(name), arguments});
        }
        return names;
    }
    for (const auto& [name, intrinsic] : sema::intrinsicTable().entries) {
        if (sema::rulesOf(dialect).offers(intrinsic.offered) && !sema::isMethod(name))
            names.push_back({name, intrinsic.isProperty ? "" : "(" + intrinsic.parameters + ")"});
    }
    return names;
}
} // namespace ks::frontend
