// What a file's own host code says of how to launch one of its kernels.
#pragma once
#include "core/frontend/cuda/types.h"
#include "core/model/launch_plan.h"

namespace ks::cpp {
/// A place that launches or instantiates the kernel. What depends on a value known only at run time is left unset.
struct FileLaunch {
    std::vector<std::string> templateValues; ///< An empty one is not known.
    bool dispatches = false;                 ///< It passes the scalar_t of one of PyTorch's AT_DISPATCH macros.
    std::optional<Dim3> block;
    std::int64_t sharedBytes = 0;
    const Token* place = nullptr;
    std::string file; ///< If it is another than the kernel's, in which case there is no place.
};

/// Those that tell most come first.
[[nodiscard]] std::vector<FileLaunch> findLaunches(const Declaration& function, const std::vector<Declaration>& all,
                                                   const TypeTable& types);
} // namespace ks::cpp
