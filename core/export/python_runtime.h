// The launch code of a Python module, cut down to what that module uses.
//
// The files in templates/ are Python with "#if FEATURE", "#else" and "#endif" lines, which do not nest. Of what those
// leave, a top-level definition is kept only if kept code names it, and a method only if kept code has ".method".
#pragma once
#include "core/export/python_module.h"

#include <set>

namespace ks::exporting {
struct PythonRuntime {
    std::string imports; ///< For the module's own code too.
    std::string code;
};
/// `own` is the module's own code, without the user's CUDA.
[[nodiscard]] PythonRuntime pythonRuntime(Framework framework, const std::set<std::string_view>& features,
                                          std::string_view own);
} // namespace ks::exporting
