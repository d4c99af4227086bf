// Which headers the compiler gets, and where a project keeps its own.
#pragma once
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace ks::cpp {
enum class HeaderKind : std::uint8_t {
    Device,  ///< The toolkit has it for device code, or the compiler has a stand-in.
    Host,    ///< It belongs to a system or a library whose headers NVRTC cannot read.
    Project, ///< Anything else, which is looked for among the user's files.
};
[[nodiscard]] HeaderKind classifyHeader(std::string_view name);

/// Looks for a header in the usual folders near `folder`, and then anywhere in its repository. The nearest wins.
[[nodiscard]] std::optional<std::filesystem::path> findProjectHeader(const std::filesystem::path& folder,
                                                                     const std::string& name);

/// The .cu files of the folder's repository, nearest first. Outside a repository, those of the folder itself.
[[nodiscard]] std::vector<std::filesystem::path> findProjectSources(const std::filesystem::path& folder);

/// The -I and -D of a file's entry in the nearest compile_commands.json. The command itself is never run.
struct BuildFlags {
    std::vector<std::string> includeFolders;
    std::map<std::string, std::string> defines;
};
[[nodiscard]] BuildFlags findBuildFlags(const std::filesystem::path& source);

inline constexpr const char* kLeftOutHeader = "kernelsmith_left_out.cuh";
/// What headers that were left out would have declared for code with these words; empty if it needs nothing.
[[nodiscard]] std::string leftOutHeaderText(const std::set<std::string>& words);
} // namespace ks::cpp
