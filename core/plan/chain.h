#pragma once
#include "core/plan/planner.h"

namespace ks::planning {
/// Plans each of the set-up's steps, and joins them into one plan whose launches share the arguments' buffers.
void planChain(const SourceFile& source, frontend::Frontend& file, const Setup& setup,
               const std::vector<BoundArgument>& arguments, const TranslateOptions& options, Translation& translation);
} // namespace ks::planning
