#pragma once
#include <string>

namespace ks::test {
/// A path below the checkout, which KSMITH_SOURCE_DIR overrides for binaries that were built elsewhere.
[[nodiscard]] std::string sourcePath(const std::string& relative);
/// One of the product's programs in the build tree.
[[nodiscard]] std::string programPath(const std::string& name);
} // namespace ks::test
