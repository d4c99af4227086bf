// A kernel that needs no table: one specialisation, of dense row-major arrays and real scalars. Its Python checks and
// launches it in a few lines that can be read from top to bottom.
#pragma once
#include "core/export/python_module.h"

namespace ks::exporting {
[[nodiscard]] bool isPlainKernel(const Function& function);
/// The statements of a function that takes the kernel's parameters by `names`, and then grid, block and shared_bytes.
[[nodiscard]] std::string plainKernelBody(const Specialisation& kernel, const std::vector<std::string>& names,
                                          const std::string& program, Framework framework);
} // namespace ks::exporting
