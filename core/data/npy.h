// NumPy's .npy format, read from any source of bytes.
#pragma once
#include "core/model/array.h"

#include <functional>

namespace ks::data {
inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// Fills the buffer from the source, and returns less than its size only at the end.
using ReadBytes = std::function<std::size_t(void* into, std::size_t count)>;
/// `size` is that of the whole source; nothing larger is allocated.
[[nodiscard]] HostArray readNpy(const ReadBytes& read, std::int64_t size, const std::string& name);
/// Everything before the data.
[[nodiscard]] std::string npyHeader(const HostArray& array);
} // namespace ks::data
