// PTX and SASS for people to read: without the line directives, which become a map to the CUDA C++.
#pragma once
#include "core/model/run_report.h"

namespace ks::cuda {
/// The text is still valid PTX. Code inlined from a helper goes to the user's line that called it.
[[nodiscard]] Listing ptxListing(std::string_view ptx, const Program& program);
/// What nvdisasm prints. Throws Error if it is not installed.
[[nodiscard]] std::string disassemble(const std::string& cubin);
[[nodiscard]] Listing sassListing(std::string_view disassembly, const Program& program);

/// The size in bytes of each of an entry's parameters.
[[nodiscard]] std::vector<std::int64_t> ptxParameterSizes(std::string_view ptx, const std::string& symbol);
/// The most threads that __launch_bounds__ allows an entry; 0 if it has none.
[[nodiscard]] int ptxThreadLimit(std::string_view ptx, const std::string& symbol);
} // namespace ks::cuda
