#include "core/ir/print.h"

#include <array>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <span>

namespace ks::ir {
namespace {
constexpr auto kSpecialNames = std::to_array<std::string_view>(
    {"thread.x", "thread.y", "thread.z", "block.x", "block.y", "block.z", "block_dim.x", "block_dim.y", "block_dim.z",
     "grid_dim.x", "grid_dim.y", "grid_dim.z", "lane", "lanes_below"});
constexpr auto kAtomicNames =
    std::to_array<std::string_view>({"add", "subtract", "max", "min", "nan_max", "nan_min", "and", "or", "xor",
                                     "exchange", "compare_exchange", "increment", "decrement"});
constexpr auto kBarrierNames = std::to_array<std::string_view>({"block", "count", "and", "or", "warp", "grid"});
constexpr auto kFenceNames = std::to_array<std::string_view>({"block", "device", "system"});
constexpr auto kShuffleNames = std::to_array<std::string_view>({"index", "up", "down", "xor"});
constexpr auto kVoteNames =
    std::to_array<std::string_view>({"all", "any", "same", "ballot", "match_any", "match_all", "active_mask"});
constexpr auto kSpaceNames = std::to_array<std::string_view>({"shared", "dynamic_shared", "local", "constant"});

std::string constantText(const Expr& expr)
{
    const DType dtype = expr.type.dtype;
    const Constant& value = expr.value;
    if (dtype == DType::Bool)
        return value.integer != 0 ? "true" : "false";
    const std::string number = isComplex(dtype)    ? fmt::format("({}{:+}j)", value.real, value.imag)
                               : isFloat(dtype)    ? fmt::format("{}", value.real)
                               : isUnsigned(dtype) ? std::to_string(static_cast<std::uint64_t>(value.integer))
                                                   : std::to_string(value.integer);
    return fmt::format("{}:{}", number, dtypeName(dtype));
}

/// What Expr::index and Expr::text add to an operation's name.
std::string variantOf(const Expr& expr)
{
    const auto index = static_cast<std::size_t>(expr.index);
    switch (expr.op) {
    case Op::Atomic: return fmt::format(".{}", kAtomicNames.at(index));
    case Op::Barrier: return fmt::format(".{}", kBarrierNames.at(index));
    case Op::Fence: return fmt::format(".{}", kFenceNames.at(index));
    case Op::Shuffle: return fmt::format(".{}", kShuffleNames.at(index));
    case Op::Vote: return fmt::format(".{}", kVoteNames.at(index));
    case Op::Cast:
    case Op::BitCast:
    case Op::Reinterpret: return fmt::format("<{}>", typeName(expr.type));
    case Op::Extent:
    case Op::Stride:
    case Op::Subarray:
    case Op::Slice:
    case Op::Field:
    case Op::TupleItem: return fmt::format(".{}", index);
    case Op::Print: return fmt::format("<{:?}>", expr.text);
    default: return !expr.text.empty() ? "." + expr.text : index != 0 ? fmt::format(".{}", index) : "";
    }
}

class FunctionPrinter {
public:
    FunctionPrinter(const Module& module, const Function& function) : m_module(module), m_function(function) {}

    [[nodiscard]] std::string expression(const Expr& expr, bool nested = false) const
    {
        const OpTraits& traits = traitsOf(expr.op);
        const char* exact = expr.exact ? "!" : "";
        switch (expr.op) {
        case Op::Constant: return constantText(expr);
        case Op::Variable: return variable(expr.index);
        case Op::Special: return std::string(kSpecialNames.at(expr.index));
        case Op::StaticArray: return fmt::format("@{}.{}", m_module.arrays.at(expr.index).name, expr.index);
        case Op::Call:
            return fmt::format("{}.{}({})", m_module.functions.at(expr.index).name, expr.index, list(expr.args));
        case Op::Load: return element(expr.args, expr.text);
        default: break;
        }
        if (traits.infix.empty())
            return fmt::format("{}{}{}({})", traits.name, variantOf(expr), exact, list(expr.args));
        const std::string text = fmt::format("{} {}{} {}", expression(expr.args.at(0), true), traits.infix, exact,
                                             expression(expr.args.at(1), true));
        return nested ? "(" + text + ")" : text;
    }

    [[nodiscard]] std::string definition(std::size_t index) const
    {
        std::vector<std::string> parameters;
        std::string locals;
        for (int i = 0; i < std::ssize(m_function.variables); ++i) {
            std::string declaration = fmt::format("{}: {}", variable(i), typeName(m_function.variables[i].type));
            if (i < m_function.parameterCount)
                parameters.push_back(std::move(declaration));
            else
                locals += fmt::format("    var {}\n", declaration);
        }
        return fmt::format("{} {}.{}({}){}{}{}:\n{}{}",
                           m_function.isKernel   ? "kernel"
                           : m_function.external ? "external"
                                                 : "function",
                           m_function.name, index, fmt::join(parameters, ", "),
                           m_function.result.isVoid() ? "" : " -> " + typeName(m_function.result),
                           m_function.distinctArrays ? " distinct_arrays" : "",
                           m_function.narrowGrid ? " narrow_grid" : "", locals, block(m_function.body, 1));
    }

private:
    [[nodiscard]] std::string variable(int index) const
    {
        return fmt::format("{}.{}", m_function.variables.at(index).name, index);
    }

    [[nodiscard]] std::string list(std::span<const Expr> operands) const
    {
        std::string text;
        for (const Expr& operand : operands)
            text += (text.empty() ? "" : ", ") + expression(operand);
        return text;
    }

    [[nodiscard]] std::string element(std::span<const Expr> operands, const std::string& hint) const
    {
        return fmt::format("{}[{}]{}{}", expression(operands[0], true), list(operands.subspan(1)),
                           hint.empty() ? "" : ".", hint);
    }

    [[nodiscard]] std::string heading(const Stmt& stmt) const
    {
        const std::span<const Expr> operands = stmt.args;
        switch (stmt.kind) {
        case Stmt::Kind::Assign: return fmt::format("{} = {}", variable(stmt.target), list(operands));
        case Stmt::Kind::Store:
            return fmt::format("{} = {}", element(operands.first(operands.size() - 1), stmt.text),
                               expression(operands.back()));
        case Stmt::Kind::Evaluate: return list(operands);
        case Stmt::Kind::If: return fmt::format("if {}:", list(operands));
        case Stmt::Kind::While: return fmt::format("while {}:", list(operands));
        case Stmt::Kind::For:
            return fmt::format("for {} in range({}){}{}:", variable(stmt.target), list(operands),
                               stmt.text.empty() ? "" : " ", stmt.text);
        case Stmt::Kind::Break: return "break";
        case Stmt::Kind::Continue: return "continue";
        case Stmt::Kind::Return: return operands.empty() ? "return" : "return " + list(operands);
        case Stmt::Kind::Fail: return fmt::format("fail {:?}", stmt.text);
        case Stmt::Kind::Comment: break;
        }
        return "# " + stmt.text;
    }

    [[nodiscard]] std::string block(const Block& statements, std::size_t depth) const
    {
        const std::string indent(4 * depth, ' ');
        std::string text;
        for (const Stmt& stmt : statements) {
            text += fmt::format("{}{}\n{}", indent, heading(stmt), block(stmt.body, depth + 1));
            if (!stmt.orElse.empty())
                text += fmt::format("{}else:\n{}", indent, block(stmt.orElse, depth + 1));
        }
        return text;
    }

    const Module& m_module;
    const Function& m_function;
};
} // namespace

std::string print(const Module& module)
{
    std::string text;
    for (std::size_t index = 0; index < module.arrays.size(); ++index) {
        const StaticArray& array = module.arrays[index];
        text += fmt::format("{} @{}.{}: {}[{}]\n", kSpaceNames.at(static_cast<std::size_t>(array.space)), array.name,
                            index, dtypeName(array.element.dtype), fmt::join(array.shape, ", "));
    }
    for (std::size_t index = 0; index < module.functions.size(); ++index)
        text += (text.empty() ? "" : "\n") + FunctionPrinter(module, module.functions[index]).definition(index);
    return text;
}

std::string print(const Module& module, const Function& function, const Expr& expr)
{
    return FunctionPrinter(module, function).expression(expr);
}
} // namespace ks::ir
