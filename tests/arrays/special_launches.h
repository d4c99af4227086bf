// An export's special kernels, launched as core/model/portable_kernel.h says, with all the simulator's checks.
#pragma once
#include "tests/arrays/harness.h"

#include <set>

namespace ks::test {
/// Launches each special kernel that takes the arrays of `direct`, which has run, and adds it to `launched`. Returns
/// what went wrong, or where "out" differs.
[[nodiscard]] QString trySpecialKernels(const api::Translation& exported, const Call& direct, std::set<int>& launched);
} // namespace ks::test
