#include "tests/support/paths.h"

#include <cstdlib>
#include <filesystem>

namespace ks::test {
std::string sourcePath(const std::string& relative)
{
    const char* root = std::getenv("KSMITH_SOURCE_DIR");
    return std::string(root != nullptr ? root : KS_SOURCE_DIR) + "/" + relative;
}

std::string programPath(const std::string& name)
{
    const std::filesystem::path testFolder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    return testFolder.parent_path().parent_path() / "bin" / name;
}
} // namespace ks::test
