#pragma once
#include "core/export/bundle.h"

namespace ks::exporting {
/// One array of a recorded run. The files are .npy, to be placed in the project's data folder by the caller.
struct TestBuffer {
    ElementType element;
    std::int64_t count = 0;
    std::string inputFile;    ///< Empty: zeros.
    std::string expectedFile; ///< Empty: not compared.
    /// For each field of a record, or for the one dtype: rtol and atol.
    std::vector<std::pair<double, double>> tolerances;
};

/// A run for the self-test to repeat.
struct TestCase {
    const Specialisation* specialisation = nullptr;
    std::vector<TestBuffer> buffers;
    std::vector<KernelArgument> arguments; ///< As parametersOf() lists them.
};

/// The CUDA library with CMakeLists.txt first and a self-test. `architectures` are as "sm_90".
[[nodiscard]] std::vector<File> cmakeProject(const Bundle& bundle, const std::vector<std::string>& architectures,
                                             const std::vector<TestCase>& cases);
} // namespace ks::exporting
