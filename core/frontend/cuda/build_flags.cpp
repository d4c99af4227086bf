#include "core/base/diagnostic.h"
#include "core/data/file_io.h"
#include "core/frontend/cuda/headers.h"

#include <nlohmann/json.hpp>

namespace ks::cpp {
namespace {
constexpr std::int64_t kLargestDatabase = std::int64_t{64} << 20;

/// The format of compile_commands.json knows only quotes and backslashes. Nothing is expanded.
std::vector<std::string> splitCommand(std::string_view command)
{
    std::vector<std::string> words(1);
    char quote = 0;
    for (std::size_t at = 0; at < command.size(); ++at) {
        const char letter = command[at];
        if (letter == '\\' && quote != '\'' && at + 1 < command.size())
            words.back() += command[++at];
        else if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote)
            quote = quote == 0 ? letter : '\0';
        else if (quote != 0 || std::isspace(static_cast<unsigned char>(letter)) == 0)
            words.back() += letter;
        else if (!words.back().empty())
            words.emplace_back();
    }
    return words;
}

void takeFlags(const std::vector<std::string>& words, const std::filesystem::path& folder, bool nested,
               BuildFlags& flags)
{
    for (std::size_t at = 0; at < words.size(); ++at) {
        const auto operandOf = [&](std::string_view flag) -> std::optional<std::string> {
            if (!words[at].starts_with(flag))
                return std::nullopt;
            const std::size_t start = flag.size() + (words[at][flag.size()] == '=' ? 1 : 0);
            return start < words[at].size() || at + 1 == words.size() ? words[at].substr(start) : words[++at];
        };
        if (const auto define = operandOf("-D")) {
            const std::size_t equals = define->find('=');
            flags.defines[define->substr(0, equals)] = equals == std::string::npos ? "1" : define->substr(equals + 1);
        } else if (const auto include = operandOf(words[at].starts_with("-I") ? "-I" : "-isystem")) {
            flags.includeFolders.push_back((folder / *include).lexically_normal());
        } else if (const auto file = operandOf("--options-file"); file && !nested) {
            // CMake keeps nvcc's include folders in such a file.
            takeFlags(splitCommand(data::readFile(folder / *file, kLargestDatabase)), folder, true, flags);
        }
    }
}

std::optional<BuildFlags> flagsIn(const std::filesystem::path& database, const std::filesystem::path& source)
{
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(database, ignored))
        return std::nullopt;
    BuildFlags flags;
    try {
        for (const nlohmann::json& entry : nlohmann::json::parse(data::readFile(database, kLargestDatabase))) {
            const std::filesystem::path folder = database.parent_path() / entry.value("directory", "");
            const std::filesystem::path file = folder / entry.value("file", "");
            if (file.filename() != source.filename() || !std::filesystem::equivalent(file, source, ignored))
                continue;
            takeFlags(entry.value("arguments", splitCommand(entry.value("command", ""))), folder, false, flags);
            return flags;
        }
    } catch (const nlohmann::json::exception&) {
        return std::nullopt; // A build may be writing it just now, and headers can still be found by searching.
    } catch (const Error&) {
        return flags;
    }
    return std::nullopt;
}
} // namespace

BuildFlags findBuildFlags(const std::filesystem::path& source)
{
    std::error_code ignored;
    for (std::filesystem::path above = std::filesystem::absolute(source, ignored).lexically_normal().parent_path();
         above.has_filename(); above = above.parent_path()) {
        for (const char* database : {"compile_commands.json", "build/compile_commands.json"}) {
            if (std::optional<BuildFlags> flags = flagsIn(above / database, source))
                return std::move(*flags);
        }
        if (std::filesystem::exists(above / ".git", ignored))
            break;
    }
    return {};
}
} // namespace ks::cpp
