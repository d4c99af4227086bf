#include "core/export/python_runtime.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

namespace ks::exporting {
namespace {
constexpr std::array<std::string_view, 6> kSharedTemplates{
#include "embedded/plain.py.in.inc"
    ,
#include "embedded/runtime.py.in.inc"
    ,
#include "embedded/kernels.py.in.inc"
    ,
#include "embedded/plans.py.in.inc"
    ,
#include "embedded/functions.py.in.inc"
    ,
#include "embedded/folds.py.in.inc"
};
constexpr std::string_view kCupyTemplate =
#include "embedded/cupy.py.in.inc"
    ;
constexpr std::string_view kTorchTemplate =
#include "embedded/torch.py.in.inc"
    ;

using Words = std::set<std::string, std::less<>>;

/// A top-level statement or a method, with the comments and decorators above it.
struct Definition {
    std::string name; ///< A method's starts with a dot.
    std::string text;
    std::optional<std::size_t> owner; ///< A method's class.
    bool kept = false;
};

bool isWordLetter(char letter)
{
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// An attribute comes with its dot. Comments and docstrings are left out, as their words use nothing.
void addWords(std::string_view code, Words& words)
{
    for (std::size_t at = 0; at < code.size();) {
        if (code.substr(at).starts_with("# ") || code.substr(at).starts_with(R"(""")")) {
            at = std::min(code.find('\n', at), code.size());
            continue;
        }
        std::size_t end = at + (code[at] == '.' ? 1 : 0);
        while (end < code.size() && isWordLetter(code[end]))
            ++end;
        words.emplace(code.substr(at, end - at));
        at = std::max(end, at + 1);
    }
}

std::string nameDefinedBy(std::string_view line)
{
    for (const std::string_view keyword : {"def ", "class "})
        line.remove_prefix(line.starts_with(keyword) ? keyword.size() : 0);
    return {line.begin(), std::ranges::find_if_not(line, isWordLetter)};
}

void addDefinitions(std::string_view text, const std::set<std::string_view>& features, std::vector<Definition>& all)
{
    bool wanted = true;
    std::string above;
    std::optional<std::size_t> inClass;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
        text.remove_prefix(line.size());
        if (line.starts_with("#if ") || line == "#else\n" || line == "#endif\n") {
            wanted = line == "#endif\n" ||
                     (line == "#else\n" ? !wanted : features.contains(line.substr(4, line.size() - 5)));
        } else if (!wanted) {
            continue;
        } else if (line == "\n" || line.starts_with('#') || line.starts_with('@') || line.starts_with("    @")) {
            above += line;
        } else if (isWordLetter(line[0])) {
            inClass = line.starts_with("class ") ? std::optional(all.size()) : std::nullopt;
            above.erase(0, above.find_first_not_of('\n'));
            all.push_back({nameDefinedBy(line), std::exchange(above, {}).append(line)});
        } else if (inClass && line.starts_with("    def ")) {
            all.push_back({'.' + nameDefinedBy(line.substr(4)), std::exchange(above, {}).append(line), inClass});
        } else {
            all.back().text += std::exchange(above, {}).append(line);
        }
    }
}

std::string importsFor(const Words& words)
{
    const auto used = [&words](std::initializer_list<const char*> names, std::string_view before,
                               std::string_view between) {
        std::string text;
        for (const char* name : names) {
            if (words.contains(name))
                text.append(text.empty() ? before : between).append(name);
        }
        return text.empty() ? text : text + '\n';
    };
    return used({"contextlib", "ctypes", "dataclasses", "functools", "glob", "math", "operator", "os", "pathlib",
                 "struct", "sys", "tempfile"},
                "import ", "\nimport ") +
           used({"Callable", "Iterable", "Iterator", "Sequence"}, "from collections.abc import ", ", ") +
           used({"Any", "NamedTuple"}, "from typing import ", ", ") +
           used({"cupy", "numpy", "torch"}, "\nimport ", "\nimport ");
}
} // namespace

PythonRuntime pythonRuntime(Framework framework, const std::set<std::string_view>& features, std::string_view own)
{
    std::vector<Definition> all;
    for (const std::string_view text : kSharedTemplates)
        addDefinitions(text, features, all);
    addDefinitions(framework == Framework::Torch ? kTorchTemplate : kCupyTemplate, features, all);
    Words words;
    addWords(own, words);
    for (bool grew = true; std::exchange(grew, false);) {
        for (Definition& each : all) {
            if (each.kept || !words.contains(each.name) || (each.owner && !all[*each.owner].kept))
                continue;
            addWords(each.text, words);
            grew = each.kept = true;
        }
    }
    words.erase(framework == Framework::Torch ? "cupy" : "torch");
    PythonRuntime runtime{importsFor(words)};
    for (const Definition& each : all) {
        if (each.kept)
            runtime.code += (each.owner ? "" : "\n\n") + each.text;
    }
    return runtime;
}
} // namespace ks::exporting
