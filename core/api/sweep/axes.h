// What one value of a sweep's axis does to a set-up.
#pragma once
#include "core/api/sweep.h"

namespace ks::api::sweeping {
enum class AxisKind : std::uint8_t { Block, Grid, DType, Size, Argument, Constant };

[[nodiscard]] AxisKind axisKind(const std::string& name, const Setup& setup);
/// Applies all of a point's values, and drops the expected files if that changes an argument. Throws Error.
[[nodiscard]] Setup withValues(Setup setup, const std::map<std::string, std::string>& values);
} // namespace ks::api::sweeping
