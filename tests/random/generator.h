// Seeded random kernels that Numba or CuPy accepts, whose results do not depend on the order in which threads run.
#pragma once
#include "core/model/setup.h"
#include "tests/random/expressions.h"

namespace ks::test {
struct RandomKernel {
    std::uint64_t seed = 0;
    Style style;
    std::string source;
    std::vector<std::pair<std::string, HostArray>> arguments; ///< In order. A scalar has an empty shape.

    /// Whether the real Numba or CuPy must give the same results.
    [[nodiscard]] bool hasReference() const { return !style.floats && !style.overflows; }
};

inline constexpr int kRandomBlock = 32;

/// Half of all seeds have a reference, and half are Numba's.
[[nodiscard]] RandomKernel generateKernel(std::uint64_t seed);

/// Writes kernel.py and NAME.npy for each argument into `folder`, and gives the file and a set-up that runs it.
[[nodiscard]] std::pair<SourceFile, Setup> saveKernel(const RandomKernel& kernel, const std::string& folder);
} // namespace ks::test
