#include "core/export/python_text.h"

#include "core/codegen/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace ks::exporting {
namespace {
/// `words` starts and ends with a space.
bool isAmong(std::string_view name, std::string_view words)
{
    return words.find(codegen::concat(" ", name, " ")) != std::string_view::npos;
}

std::string escaped(std::string_view text, bool block)
{
    std::string result;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        const bool mayClose = !block || at + 1 == text.size() || text[at + 1] == '"';
        if (c == '\\' || (c == '"' && mayClose))
            result += {'\\', c};
        else if (static_cast<unsigned char>(c) < ' ' && !(block && (c == '\n' || c == '\t')))
            result += c == '\n' ? "\\n" : fmt::format("\\x{:02x}", static_cast<int>(c));
        else
            result += c;
    }
    return result;
}
} // namespace

bool isPythonKeyword(std::string_view name)
{
    return isAmong(name, " False None True and as assert async await break class continue def del elif else except "
                         "finally for from global if import in is lambda nonlocal not or pass raise return try while "
                         "with yield ");
}

bool isImportedByExports(std::string_view name)
{
    return isAmong(name,
                   " collections contextlib ctypes cuda cupy cupyx dataclasses functools glob math numpy operator "
                   "os struct sys torch typing cuda_runtime cuda_runtime_api cuda_fp16 stdint stddef ");
}

bool isCommonModule(std::string_view name)
{
    return isAmong(name, " abc array ast bisect calendar cmath code copy csv decimal dis enum errno features float "
                         "fractions hashlib heapq inspect io itertools json keyword limits locale logging memory numba "
                         "numbers pickle platform profile queue random re resource sched select signal site socket "
                         "stat statistics string strings threading time token trace types warnings wave ");
}

std::string pythonString(std::string_view text)
{
    return '"' + escaped(text, false) + '"';
}

std::string pythonTuple(const std::vector<std::string>& items)
{
    return fmt::format("({}{})", fmt::join(items, ", "), items.size() == 1 ? "," : "");
}

std::string pythonFilled(std::string open, const std::vector<std::string>& items, std::string_view between,
                         std::string_view close)
{
    constexpr std::size_t kWidth = 120;
    const std::size_t indent = open.size();
    std::size_t lineStart = 0;
    for (const std::string& item : items) {
        if (&item != items.data()) {
            open += between;
            if (open.size() - lineStart + item.size() + std::max(between.size(), close.size()) > kWidth) {
                open.back() = '\n';
                lineStart = open.size();
                open.append(indent, ' ');
            }
        }
        open += item;
    }
    return open.append(close);
}

std::string pythonBlock(std::string_view text)
{
    return "\"\"\"\\\n" + escaped(text, true) + "\"\"\"";
}

std::string PythonNames::take(std::string_view wanted, bool isIdentifier)
{
    const auto isLetter = [isIdentifier](char c) {
        const auto byte = static_cast<unsigned char>(c);
        return byte >= 0x80 ? isIdentifier : std::isalnum(byte) != 0 || c == '_';
    };
    std::string name = std::ranges::all_of(wanted, isLetter) ? std::string(wanted) : codegen::safeIdentifier(wanted);
    if (name.empty() || name[0] == '_' || std::isdigit(static_cast<unsigned char>(name[0])) != 0)
        name.insert(0, "v");
    while (isPythonKeyword(name) || !m_taken.insert(name).second)
        name += '_';
    return name;
}

std::string PythonNames::takeGlobal(std::string_view wanted, bool isIdentifier)
{
    const bool used =
        isImportedByExports(wanted) || isAmong(wanted, " pathlib tempfile ") ||
        isAmong(wanted, " Any Callable Iterable Iterator NamedTuple Sequence OSError OverflowError RuntimeError "
                        "TypeError ValueError abs all annotations any bool bytes complex dict enumerate "
                        "float getattr hasattr int isinstance len list map max min range reversed sorted "
                        "str tuple type zip ");
    return take(codegen::concat(wanted, used ? "_" : ""), isIdentifier);
}
} // namespace ks::exporting
