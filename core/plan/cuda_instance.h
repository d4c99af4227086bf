// Which instance of a CUDA C++ template to launch, and which of the file's own launches is of that instance.
#pragma once
#include "core/frontend/cuda/cuda_file.h"
#include "core/plan/planner.h"

namespace ks::planning {
struct CudaInstance {
    std::vector<std::string> values;        ///< The template's arguments, less those left to the compiler.
    std::map<std::string, cpp::Type> types; ///< Of the parameters that are types.
    std::optional<cpp::FileLaunch> launch;
};

/// A template's argument comes from the kernel's name, else a define, else the arguments' dtypes, else its default,
/// else the file's own launches. Throws Error if none of them gives one.
[[nodiscard]] CudaInstance chooseInstance(const Request& request, const cpp::CudaFile& file,
                                          const cpp::Declaration& kernel,
                                          const std::map<std::string, std::string>& defines);
} // namespace ks::planning
