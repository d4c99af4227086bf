// The compiler's driver: from a file and a set-up to a plan. core/api/translate.h describes these two.
#pragma once
#include "core/model/translation.h"

namespace ks::planning {
[[nodiscard]] Translation translate(const SourceFile& source, const Setup& setup, const TranslateOptions& options = {});
[[nodiscard]] Setup completeSetup(const KernelInfo& kernel, Setup setup);
} // namespace ks::planning
