// The command line's VALUE, to an Argument and back.
#include "core/base/codes.h"
#include "core/data/arguments.h"
#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "core/data/number.h"
#include "core/data/text.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::data {
namespace {
constexpr std::array<std::string_view, 9> kContentsNames = {"zeros",  "ones", "arange", "uniform", "normal",
                                                            "states", "file", "full",   "list"};

[[noreturn]] void rejectValue(const std::string& name, std::string_view cause)
{
    throw Error(Fault::Usage, codes::kBadArgument, fmt::format("argument '{}': {}", name, cause),
                "write data.npy, data.npz:key, data.csv, 2.5, float32:2.5, int32:[1,2,3] or float32[1024,1024]:zeros "
                "(or ones, full(2.5), arange, arange(start,step), uniform, uniform(low,high), normal)");
}

bool isScalarText(std::string_view text)
{
    return parseNumber(text) || (text.starts_with('(') && text.ends_with(')'));
}

/// It has a folder, or an extension that starts with a letter.
bool isFileText(std::string_view text)
{
    const std::string path = toLower(splitArrayPath(text).path);
    const std::size_t dot = path.rfind('.');
    return path.find('/') != std::string::npos ||
           (dot != std::string::npos && path[dot + 1] >= 'a' && path[dot + 1] <= 'z' &&
            path.find_first_of(":[]", dot) == std::string::npos);
}

/// Takes ":KEY=..." off the end of `text`.
std::optional<std::string_view> takeOption(std::string_view& text, std::string_view key)
{
    const std::size_t at = text.rfind(key);
    if (at == std::string_view::npos)
        return std::nullopt;
    const std::string_view value = text.substr(at + key.size());
    text = text.substr(0, at);
    return value;
}

void parseShape(std::string_view text, Argument& argument)
{
    std::vector<std::string_view> extents = splitAtCommas(text);
    // In "N,C" both name constants, as they often do in a network's code.
    const bool ordered = !extents.empty() && (toLower(extents.back()) == "f" || toLower(extents.back()) == "c");
    if (ordered && (extents.size() == 1 || extents.back() != "C" || parseInteger(extents[extents.size() - 2]))) {
        argument.order = toLower(extents.back()) == "f" ? Order::F : Order::C;
        extents.pop_back();
    }
    if (extents.size() > kMaxRank)
        rejectValue(argument.name, fmt::format("an array may have at most {} axes", kMaxRank));
    const auto namesConstant = [](std::string_view extent) {
        return !parseNumber(extent) &&
               std::ranges::any_of(extent, [](unsigned char c) { return std::isalpha(c) != 0; });
    };
    if (std::ranges::any_of(extents, namesConstant)) {
        argument.namedShape = fmt::format("{}", fmt::join(extents, ","));
        return;
    }
    for (const std::string_view extent : extents) {
        argument.shape.push_back(parseInteger(extent).value_or(-1));
        if (argument.shape.back() < 0)
            rejectValue(argument.name, fmt::format("'{}' is not an array's extent", excerpt(extent)));
    }
}

// TYPE '[' extents [',F'] ']' [':' CONTENTS] [':seed=' N]; `text` starts at the bracket.
void parseGenerated(std::string_view type, std::string_view text, Argument& argument)
{
    if (const std::optional<std::string_view> seed = takeOption(text, ":seed=")) {
        const std::optional<Number> number = parseNumber(*seed);
        if (!number || !number->isExact() || number->isNegativeInteger())
            rejectValue(argument.name, fmt::format("the seed '{}' is not a whole number", excerpt(*seed)));
        argument.seed = number->bits;
    }
    const std::size_t close = text.find(']');
    if (close == std::string_view::npos || (close + 1 < text.size() && text[close + 1] != ':'))
        rejectValue(argument.name, "expected the shape in brackets, then ':' and the contents");
    parseShape(text.substr(1, close - 1), argument);
    if (close + 1 < text.size()) {
        const std::string_view word = trim(text.substr(close + 2));
        const std::size_t open = word.ends_with(')') ? word.find('(') : std::string_view::npos;
        argument.contents = parseContents(word.substr(0, open)).value_or(Contents::File);
        if (open != std::string_view::npos)
            argument.fill = trim(word.substr(open + 1, word.size() - open - 2));
        if (argument.contents == Contents::File || argument.contents == Contents::List)
            rejectValue(argument.name, fmt::format("'{}' is not a way to fill an array", excerpt(word)));
    }
    const bool states = argument.contents == Contents::RandomStates;
    const bool untyped = type.empty() || type == "record" || type.starts_with("xoroshiro128p");
    argument.element = states && untyped ? randomStateType() : parseElementType(type);
    if (states && argument.element != randomStateType())
        rejectValue(argument.name, "random states have a type of their own, so write just [N]:states");
}

/// The length of the type that `text` may start with.
std::size_t typeLength(std::string_view text)
{
    const std::size_t brace = text.starts_with('{') ? text.find('}') : std::string_view::npos;
    if (const std::size_t unit = text.find(']');
        unit != std::string_view::npos && parseMeaning(text.substr(0, unit + 1)))
        return unit + 1;
    return brace != std::string_view::npos ? brace + 1 : std::min(text.find_first_of("[:"), text.size());
}
} // namespace

std::string_view contentsName(Contents contents)
{
    return kContentsNames.at(static_cast<std::size_t>(contents));
}

std::optional<Contents> parseContents(std::string_view name)
{
    const auto* found = std::find(kContentsNames.begin(), kContentsNames.end(), name);
    return found == kContentsNames.end() ? std::nullopt
                                         : std::optional(static_cast<Contents>(found - kContentsNames.begin()));
}

std::optional<std::string> numpyExpression(std::string_view text)
{
    constexpr std::string_view kPrefix = "numpy:";
    if (!text.starts_with(kPrefix) || trim(text.substr(kPrefix.size())).empty())
        return std::nullopt;
    return std::string(trim(text.substr(kPrefix.size())));
}

Argument parseArgument(const std::string& name, std::string_view value)
{
    Argument argument{.name = name};
    std::string_view text = trim(value);
    if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
        const bool typed = parseDType(text.substr(0, colon)).has_value();
        if (const std::optional<std::string> expression = numpyExpression(text.substr(typed ? colon + 1 : 0))) {
            argument.element = typed ? std::optional(parseElementType(text.substr(0, colon))) : std::nullopt;
            argument.contents = Contents::File;
            argument.expression = *expression;
            return argument;
        }
    }
    if (!isScalarText(text)) {
        argument.sampler = takeOption(text, ":sampler=").value_or("");
        argument.shares = takeOption(text, ":shares=").value_or("");
        argument.view = takeOption(text, ":view=").value_or("");
    }
    const std::string_view type = isScalarText(text) ? std::string_view() : text.substr(0, typeLength(text));
    const std::string_view rest = text.substr(type.size());
    // "[4]" alone is refused below, since it could be a shape as well as a list.
    if (rest.starts_with(":[") && rest.ends_with(']')) {
        argument.element = parseElementType(type);
        argument.contents = Contents::List;
        argument.fill = rest.substr(1);
        return argument;
    }
    if (rest.starts_with('[') && !isFileText(text)) {
        parseGenerated(type, rest, argument);
        return argument;
    }
    if (rest.starts_with(':') && (parseDType(type) || type.starts_with('{') || !isFileText(text))) {
        argument.element = parseElementType(type);
        text = trim(rest.substr(1));
    }
    if (isScalarText(text) && argument.view.empty()) {
        argument.isArray = false;
        argument.value = trim(text);
    } else if (isFileText(text)) {
        ArrayPath file = splitArrayPath(text);
        argument.contents = Contents::File;
        argument.path = std::move(file.path);
        argument.key = std::move(file.key);
    } else {
        rejectValue(name, fmt::format("'{}' is not a number, an array or a file name", excerpt(text)));
    }
    return argument;
}

std::string formatArgument(const Argument& argument)
{
    const std::string type = argument.element ? formatElementType(*argument.element) : "";
    const std::string prefix = type.empty() ? type : type + ":";
    if (!argument.expression.empty())
        return prefix + "numpy:" + argument.expression;
    if (!argument.isArray)
        return prefix + argument.value;
    const std::string view = (argument.view.empty() ? "" : ":view=" + argument.view) +
                             (argument.shares.empty() ? "" : ":shares=" + argument.shares) +
                             (argument.sampler.empty() ? "" : ":sampler=" + argument.sampler);
    if (argument.contents == Contents::List)
        return (type.empty() ? "float32:" : prefix) + argument.fill + view;
    if (argument.contents == Contents::File) {
        const std::string file = argument.path + (argument.key.empty() ? "" : ":" + argument.key);
        return prefix + (isFileText(file) || file.empty() ? "" : "./") + file + view;
    }
    std::string shape;
    for (const std::int64_t extent : argument.shape)
        shape += (shape.empty() ? "" : ",") + std::to_string(extent);
    if (!argument.namedShape.empty())
        shape = argument.namedShape;
    if (argument.order == Order::F)
        shape += shape.empty() ? "F" : ",F";
    return fmt::format("{}[{}]:{}{}{}{}",
                       argument.contents == Contents::RandomStates ? ""
                       : type.empty()                              ? "float32"
                                                                   : type,
                       shape, contentsName(argument.contents), argument.fill.empty() ? "" : "(" + argument.fill + ")",
                       argument.seed == 0 ? "" : fmt::format(":seed={}", argument.seed), view);
}
} // namespace ks::data
