// The statements of an export's C launchers.
#pragma once
#include "core/export/bundle.h"

#include <set>

namespace ks::exporting {
/// `scope` is the kernels' namespace. Adds to `helpers` the sections of the launch code that it uses, as `host::NAME`.
[[nodiscard]] std::string launcherBody(const Specialisation& specialisation, std::string scope,
                                       std::set<std::string>& helpers);
/// For Form::Chain, whose launcher calls the others.
[[nodiscard]] std::string chainLauncherBody(const Bundle& bundle, const Specialisation& chain);
} // namespace ks::exporting
