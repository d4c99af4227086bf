// The C declarations of an export's launchers.
#pragma once
#include "core/export/bundle.h"

namespace ks::exporting {
/// One parameter of the kernel or function, as the launcher takes it.
struct CParameter {
    Parameter parameter;
    std::string type; ///< Of a scalar, or what a pointer points to, without const.
    std::string name;
    // The names of the C parameters that follow a pointer; empty for those that are not passed.
    std::string rank;
    std::string shape;
    std::string strides;
    std::string local; ///< Free for a variable in the launcher's body.
};
[[nodiscard]] std::vector<CParameter> cParameters(const Specialisation& specialisation);

/// Without a semicolon.
[[nodiscard]] std::string launcherPrototype(const Bundle& bundle, const Specialisation& specialisation);
/// NAME.h.
[[nodiscard]] File launcherHeader(const Bundle& bundle);
} // namespace ks::exporting
