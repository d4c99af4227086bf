// How an exported Python module describes an array function's kernels to its launch code.
#pragma once
#include "core/export/bundle.h"

namespace ks::exporting {
/// The keyword arguments of its `_Function` or `_Fold`, one or more lines each.
[[nodiscard]] std::string pythonKernelTables(const Specialisation& specialisation);
/// An expression that makes the `_Measured`.
[[nodiscard]] std::string measuredTable(const Program& program, const MeasuredPlan& plan);
} // namespace ks::exporting
