#include "core/frontend/python/sema/intrinsics/intrinsic.h"

#include "core/base/codes.h"
#include "core/frontend/python/sema/body/array_expressions.h"
#include "core/frontend/python/sema/body/emitter.h"
#include "core/frontend/python/sema/host/constants.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::sema {
namespace {
Offered offeredBy(std::string_view name)
{
    if (name.starts_with("cuda.") || name.starts_with("libdevice.") || name.starts_with("numba."))
        return Offered::Numba;
    const bool cupy = name.starts_with("jit.") || name.starts_with("cupy.") || name.starts_with("block_group.") ||
                      name.starts_with("cub_");
    return cupy ? Offered::Cupy : Offered::Everywhere;
}

std::size_t editDistance(std::string_view a, std::string_view b)
{
    std::vector<std::size_t> row(b.size() + 1);
    for (std::size_t j = 0; j < row.size(); ++j)
        row[j] = j;
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j)
            diagonal =
                std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)}));
    }
    return row.back();
}

std::string rewriteFor(const std::string& name)
{
    static constexpr std::pair<std::string_view, std::string_view> rewrites[] = {
        {"jit.thrust", "Thrust is not supported: write the algorithm as a loop, or sort a row with row.sort()"},
        {"np.random", "use xoroshiro128p_uniform_float32(states, i) from numba.cuda.random"},
        {"random.", "use xoroshiro128p_uniform_float32(states, i) from numba.cuda.random"},
        {"cuda.fp8", "convert with the types fp8_e4m3 and fp8_e5m2, as in fp8_e4m3(x)"},
        {"str", "a kernel can only copy, compare and index the strings of an array"},
        {"sorted", "sort a local array with its sort()"},
        {"list", "use cuda.local.array(n, dtype) or a tuple"}};
    for (const auto& [prefix, rewrite] : rewrites) {
        if (name.starts_with(prefix))
            return std::string(rewrite);
    }
    std::string nearest;
    std::size_t best = 3;
    for (const auto& entry : intrinsicTable().entries) {
        if (const std::size_t distance = name.size() < 64 ? editDistance(name, entry.first) : best; distance < best) {
            best = distance;
            nearest = entry.first;
        }
    }
    return nearest.empty()
               ? "write it with loops and math functions, or compute it beforehand and pass it as an argument"
               : "did you mean " + nearest + "?";
}

std::vector<Value> bindIntrinsic(Emitter& out, const std::string& name, const Intrinsic& intrinsic, Arguments arguments)
{
    std::vector<Value>& values = arguments.positional;
    const auto refuse = [&](const std::string& cause) {
        out.refuse(codes::kBadCall, fmt::format("{}() {}", name, cause),
                   fmt::format("call it as {}({})", name, intrinsic.parameters));
    };
    std::size_t count = 0;
    for (std::string_view parameter : splitWords(intrinsic.parameters)) {
        if (parameter.starts_with('*')) {
            count = std::max(count, values.size());
            break;
        }
        if (count++ < values.size())
            continue;
        const bool optional = parameter.find('=') != std::string_view::npos;
        parameter = parameter.substr(0, parameter.find_first_of("=,"));
        const auto keyword = std::find_if(arguments.keywords.begin(), arguments.keywords.end(),
                                          [parameter](const auto& given) { return given.first == parameter; });
        if (keyword == arguments.keywords.end() && !optional)
            refuse(fmt::format("is given no value for '{}'", parameter));
        values.push_back(keyword == arguments.keywords.end() ? Value::none() : std::move(keyword->second));
        if (keyword != arguments.keywords.end())
            arguments.keywords.erase(keyword);
    }
    if (values.size() > count)
        refuse("is given too many arguments");
    if (!arguments.keywords.empty())
        refuse(fmt::format("does not take '{}' in a kernel", arguments.keywords[0].first));
    return std::move(values);
}
} // namespace

std::vector<std::string_view> splitWords(std::string_view text)
{
    std::vector<std::string_view> words;
    while (!text.empty()) {
        words.push_back(text.substr(0, text.find(' ')));
        text.remove_prefix(std::min(words.back().size() + 1, text.size()));
    }
    return words;
}

void IntrinsicTable::add(std::string_view prefix, std::string_view names, const std::string& parameters,
                         const Intrinsic::Lowering& lower)
{
    for (const std::string_view name : splitWords(names)) {
        std::string path = std::string(prefix).append(name);
        const Offered offered = offeredBy(path);
        entries.insert_or_assign(std::move(path), Intrinsic{parameters, lower, offered});
    }
}

void IntrinsicTable::addProperty(const std::string& name, Intrinsic::Lowering lower)
{
    entries[name] = {"*bound", std::move(lower), offeredBy(name), true};
}

const IntrinsicTable& intrinsicTable()
{
    static const IntrinsicTable table = [] {
        IntrinsicTable made;
        for (const auto add :
             {addBuiltins, addMath, addNarrowFloats, addUfuncs, addArrays, addMemory, addThreads, addBits, addGroups})
            add(made);
        return made;
    }();
    return table;
}

const Intrinsic* findIntrinsic(std::string_view name)
{
    const auto found = intrinsicTable().entries.find(name);
    return found == intrinsicTable().entries.end() ? nullptr : &found->second;
}

bool isMethod(std::string_view name)
{
    const std::string_view owner = name.substr(0, name.find('.'));
    return owner == "array" || owner == "number" || owner.ends_with("_group") || owner == "cub_reducer";
}

Value callIntrinsic(Emitter& out, Value symbol, Arguments arguments)
{
    const Intrinsic* intrinsic = findIntrinsic(symbol.text);
    // CuPy lets Python evaluate whatever has constant operands; Numba does so for what only describes a type.
    const auto isConstant = [](const Value& value) { return value.isConstant(); };
    if ((intrinsic == nullptr || (out.rules().pythonFoldsConstants && symbol.text != "range" &&
                                  !symbol.text.starts_with("np.zeros") && !symbol.text.starts_with("np.empty") &&
                                  !symbol.text.starts_with("np.ones") && !symbol.text.starts_with("np.full"))) &&
        std::all_of(arguments.positional.begin(), arguments.positional.end(), isConstant)) {
        if (Value folded = host::call(symbol, arguments); !folded.is(Value::Kind::Unknown))
            return folded;
    }
    if (intrinsic == nullptr)
        out.refuse(codes::kUnsupported, fmt::format("{} is not available in device code", symbol.text),
                   rewriteFor(symbol.text));
    if (const DialectRules& rules = out.rules(); !rules.offers(intrinsic->offered))
        out.refuse(codes::kUnsupported,
                   fmt::format("{} belongs to {}, and this is {} code", symbol.text, libraryName(intrinsic->offered),
                               libraryName(rules.library)),
                   fmt::format("use its counterpart in {}", rules.modules));
    if (symbol.text != "np.sum" && symbol.text != "array.sum" && !intrinsic->parameters.ends_with("out=")) {
        for (Value& argument : arguments.positional)
            argument = materialised(out, std::move(argument));
    }
    const std::span<Value> bound = symbol.items.editEach();
    arguments.positional.insert(arguments.positional.begin(), std::make_move_iterator(bound.begin()),
                                std::make_move_iterator(bound.end()));
    std::vector<Value> values = bindIntrinsic(out, symbol.text, *intrinsic, std::move(arguments));
    return intrinsic->lower(out, values);
}

std::int64_t requireConstant(Emitter& out, const Value& value)
{
    const auto constant = value.integer();
    if (!constant)
        out.refuseValue(value, "an integer that is known while compiling", "use a literal or a module constant");
    return *constant;
}

ElementType requireElementType(Emitter& out, const Value& value)
{
    auto element = value.elementType();
    if (!element)
        out.refuseValue(value, "a dtype", "use one such as float32, np.int64 or another array's .dtype");
    return std::move(*element);
}
} // namespace ks::sema
