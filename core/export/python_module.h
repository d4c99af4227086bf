#pragma once
#include "core/export/bundle.h"

namespace ks::exporting {
enum class Framework : std::uint8_t { Cupy, Torch };

/// NAME.py, which compiles its kernels with NVRTC when they are first called.
[[nodiscard]] File pythonModule(const Bundle& bundle, Framework framework);
} // namespace ks::exporting
