#pragma once
#include "core/codegen/unit.h"

namespace ks::codegen {
struct PrintedFunction {
    Listing definition;
    std::string prototype; ///< Of a device function, without its semicolon.
};

[[nodiscard]] PrintedFunction printFunction(Unit& unit, int function);

/// How a kernel takes its parameters.
[[nodiscard]] std::vector<ParameterAbi> describeParameters(const Unit& unit, int function);
} // namespace ks::codegen
