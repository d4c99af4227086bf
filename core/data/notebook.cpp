#include "core/data/notebook.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/data/text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sstream>

namespace ks::data {
namespace {
std::string sourceOf(const nlohmann::json& cell)
{
    std::string text;
    for (const nlohmann::json& line : cell.at("source"))
        text += line.get<std::string>();
    std::erase(text, '\r');
    return text;
}

/// `%timeit f()`, `!nvidia-smi` and `f?` become comments, and a `pass` where a block needs a statement.
std::string pythonOf(const std::string& cell)
{
    const std::string_view magic = trim(cell).substr(0, trim(cell).find('\n'));
    const bool isPython = !magic.starts_with("%%") || magic.starts_with("%%time") || magic.starts_with("%%capture") ||
                          magic.ends_with(".py");
    std::istringstream lines(cell);
    std::string code;
    int depth = 0;
    for (std::string line; std::getline(lines, line);) {
        const std::string_view words = trim(line);
        const std::size_t indent = line.find_first_not_of(" \t");
        const bool isCommand =
            depth <= 0 &&
            (words.starts_with('%') || words.starts_with('!') || words.starts_with('?') ||
             (words.ends_with('?') && words.find(' ') == std::string_view::npos) ||
             words.find(" = %") != std::string_view::npos || words.find(" = !") != std::string_view::npos);
        if (!isPython || isCommand)
            line = isPython && indent > 0 ? line.insert(indent, "pass  # ") : "# " + line;
        for (const char letter : line.substr(0, line.find('#')))
            depth += letter == '(' ? 1 : letter == ')' ? -1 : 0;
        code += line + '\n';
    }
    return code;
}
} // namespace

std::string notebookCode(std::string_view json, const std::string& path)
{
    std::string python;
    std::string cuda;
    try {
        const auto staysShallow = [](int depth, nlohmann::json::parse_event_t, const nlohmann::json&) {
            return depth < 5;
        };
        const nlohmann::json notebook = nlohmann::json::parse(json, staysShallow);
        int number = 0;
        for (const nlohmann::json& cell : notebook.at("cells")) {
            ++number;
            if (cell.at("cell_type") != "code")
                continue;
            const std::string text = sourceOf(cell);
            python += fmt::format("# %% Cell {}\n{}\n", number, pythonOf(text));
            if (cuda.empty() && trim(text).starts_with("%%") && text.find("__global__") != std::string::npos)
                cuda = fmt::format("// Cell {}: {}\n", number, trim(text));
        }
    } catch (const nlohmann::json::exception&) {
        throw Error(Fault::Input, codes::kBadNotebook, "this is not a notebook of format 4, or it is damaged",
                    "open it in Jupyter and save it again", path);
    }
    const bool hasKernels = python.find("numba") != std::string::npos || python.find("cupy") != std::string::npos;
    return hasKernels || cuda.empty() ? python : cuda;
}
} // namespace ks::data
