#pragma once
#include "core/data/array_file.h"

#include <memory>

namespace ks::data {
struct LoadedArray {
    std::shared_ptr<const HostArray> array;
    std::string hash;     ///< contentHash of its data.
    Diagnostics warnings; ///< Of guesses in reading it, and of values that its conversion changed.
};

/// loadArray, converted to `dtype` if one is given. Translating after each keystroke must not read the inputs again,
/// so recent arrays are remembered until their files change. Any thread may call.
[[nodiscard]] LoadedArray loadRemembered(const ArrayPath& file, std::optional<DType> dtype);
} // namespace ks::data
