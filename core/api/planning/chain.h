#pragma once
#include "core/api/planning/program_source.h"

namespace ks::api::planning {
/// Plans each of the set-up's steps, and joins them into one plan whose launches share the arguments' buffers.
void planChain(ProgramSource& program, const Setup& setup, const std::vector<BoundArgument>& arguments,
               const TranslateOptions& options, Translation& translation);
} // namespace ks::api::planning
