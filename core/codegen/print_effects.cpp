// Atomics, barriers, warp operations and printing.
#include "core/codegen/expression_printer.h"

#include <array>

namespace ks::codegen {
namespace {
using ir::AtomicOp;
using ir::Expr;
using ir::Op;

/// The hardware's own operation, if it has one for the dtype or, where the sign is immaterial, its unsigned twin.
std::string_view nativeAtomic(AtomicOp op, DType dtype)
{
    const bool word = isWordInteger(dtype);
    const auto only = [](bool available, std::string_view name) { return available ? name : ""; };
    switch (op) {
    case AtomicOp::Add:
    case AtomicOp::Subtract:
        return op == AtomicOp::Subtract && word && sizeOf(dtype) == 4 ? "atomicSub"
                                                                      : only(word || isFloat(dtype), "atomicAdd");
    case AtomicOp::Max:
    case AtomicOp::NanMax: return only(word, "atomicMax");
    case AtomicOp::Min:
    case AtomicOp::NanMin: return only(word, "atomicMin");
    case AtomicOp::And: return only(word, "atomicAnd");
    case AtomicOp::Or: return only(word, "atomicOr");
    case AtomicOp::Xor: return only(word, "atomicXor");
    case AtomicOp::Exchange: return only(word || dtype == DType::F32, "atomicExch");
    case AtomicOp::CompareExchange: return only(word, "atomicCAS");
    case AtomicOp::Increment: return only(dtype == DType::U32, "atomicInc");
    case AtomicOp::Decrement: return only(dtype == DType::U32, "atomicDec");
    }
    return "";
}

/// The element's next value.
std::string atomicChange(AtomicOp op, const std::string& old, const std::string& operand)
{
    switch (op) {
    case AtomicOp::Add: return concat(old, " + ", operand);
    case AtomicOp::Subtract: return concat(old, " - ", operand);
    case AtomicOp::Max: return concat(operand, " > ", old, " ? ", operand, " : ", old);
    case AtomicOp::Min: return concat(operand, " < ", old, " ? ", operand, " : ", old);
    case AtomicOp::NanMax: return concat(operand, " > ", old, " || ", old, " != ", old, " ? ", operand, " : ", old);
    case AtomicOp::NanMin: return concat(operand, " < ", old, " || ", old, " != ", old, " ? ", operand, " : ", old);
    case AtomicOp::And: return concat(old, " & ", operand);
    case AtomicOp::Or: return concat(old, " | ", operand);
    case AtomicOp::Xor: return concat(old, " ^ ", operand);
    case AtomicOp::Increment: return concat(old, " >= ", operand, " ? 0 : ", old, " + 1");
    case AtomicOp::Decrement: return concat(old, " == 0 || ", old, " > ", operand, " ? ", operand, " : ", old, " - 1");
    default: return operand;
    }
}

std::string_view conversionFor(DType dtype)
{
    if (!isWhole(dtype))
        return "%f";
    return dtype == DType::U64 ? "%llu" : dtype == DType::I64 ? "%lld" : dtype == DType::U32 ? "%u" : "%d";
}
} // namespace

Code ExpressionPrinter::atomic(const Expr& expr)
{
    const auto op = static_cast<AtomicOp>(expr.index);
    const DType dtype = expr.args[0].type.dtype;
    const std::span<const Expr> values = std::span(expr.args).subspan(1 + expr.args[0].type.rank);
    Code pointer = address(expr.args, expr.span);

    if (const std::string_view native = nativeAtomic(op, dtype); !native.empty()) {
        const bool ordered = op >= AtomicOp::Max && op <= AtomicOp::NanMin;
        const DType moved = dtype == DType::I64 && !ordered ? DType::U64 : dtype;
        std::string arguments = moved == dtype ? pointer.text : prefix("(unsigned long long*)", pointer).text;
        for (const Expr& operand : values) {
            const Code code = converted(value(operand), moved);
            appendItem(arguments,
                       op == AtomicOp::Subtract && native == "atomicAdd" ? prefix("-", code).text : code.text);
        }
        return converted(call(native, arguments, moved), dtype);
    }
    if (op == AtomicOp::CompareExchange)
        return call(m_unit.helper("atomic_compare_exchange"), concat(pointer.text, ", ", typedList(values)), dtype);
    const Code operand = typed(values[0]);
    if (isComplex(dtype) && op <= AtomicOp::Subtract) {
        const Code change = op == AtomicOp::Add ? operand : prefix("-", operand);
        return call(m_unit.helper("atomic_add_parts"), concat(pointer.text, ", ", change.text), dtype);
    }
    // The operand is evaluated once, however often the update has to be tried.
    const std::string& old = m_names.oldValue;
    const std::string given = old + "_operand";
    return call(m_unit.helper("atomic_update"),
                concat(pointer.text, ", [", given, " = ", operand.text, "](", scalarTypeName(dtype), " ", old,
                       ") { return ", atomicChange(op, old, given), "; }"),
                dtype);
}

Code ExpressionPrinter::barrier(const Expr& expr)
{
    static constexpr std::array names{"__syncthreads", "__syncthreads_count", "__syncthreads_and", "__syncthreads_or",
                                      "__syncwarp"};
    if (static_cast<ir::BarrierKind>(expr.index) == ir::BarrierKind::Grid)
        return call(m_unit.helper("grid_sync"), "");
    return call(names.at(expr.index), expr.args.empty() ? "" : value(expr.args[0]).text, DType::I32);
}

Code ExpressionPrinter::shuffle(const Expr& expr)
{
    static constexpr std::array names{"__shfl_sync", "__shfl_up_sync", "__shfl_down_sync", "__shfl_xor_sync"};
    const DType dtype = expr.type.dtype;
    const std::string mask = value(expr.args[0]).text;
    const Code moved = typed(expr.args[1]);
    Code lane = value(expr.args[2]);
    if (lane.integer && *lane.integer < 0)
        lane = hidden(lane);
    if (const Code width = value(expr.args[3]); width.integer != 32 || width.named)
        appendItem(lane.text, width.text);
    const auto move = [&](const Code& part) {
        return call(names.at(expr.index), concat(mask, ", ", part.text, ", ", lane.text), promoted(dtype));
    };
    if (isStorageFloat(dtype))
        return converted(call(names.at(expr.index),
                              concat(mask, ", ", converted(moved, DType::F32).text, ", ", lane.text), DType::F32),
                         dtype);
    if (!isComplex(dtype))
        return converted(move(moved), dtype);
    return call(scalarTypeName(dtype),
                concat(move(postfix(moved, ".real")).text, ", ", move(postfix(moved, ".imag")).text), dtype);
}

Code ExpressionPrinter::vote(const Expr& expr)
{
    static constexpr std::array names{"__all_sync",       "__any_sync", "__uni_sync",  "__ballot_sync",
                                      "__match_any_sync", "",           "__activemask"};
    const auto kind = static_cast<ir::VoteKind>(expr.index);
    const std::string name = kind == ir::VoteKind::MatchAll ? m_unit.helper("match_all") : names.at(expr.index);
    Code result = call(name, typedList(expr.args), DType::U32);
    return kind <= ir::VoteKind::Same ? infix(result, "!=", integerLiteral(0), Precedence::Comparison, DType::Bool)
                                      : result;
}

std::vector<std::string> ExpressionPrinter::print(const Expr& expr)
{
    constexpr std::size_t kMostArguments = 32; // The device's printf takes no more.
    std::vector<std::string> calls;
    std::string format;
    std::string arguments;
    const auto flush = [&] {
        calls.push_back(concat("printf(", stringLiteral(format), arguments, ")"));
        format.clear();
        arguments.clear();
    };
    std::size_t next = 0;
    for (std::size_t at = 0; at < expr.text.size(); ++at) {
        const std::string_view pair = std::string_view(expr.text).substr(at, 2);
        if (pair == "{}" && next < expr.args.size()) {
            if (next > 0 && next % kMostArguments == 0)
                flush();
            Code operand = value(expr.args[next++]);
            if (isNarrowFloat(operand.dtype))
                operand = converted(std::move(operand), DType::F32);
            format += conversionFor(operand.dtype);
            arguments += ", " + operand.text;
            ++at;
        } else if (pair[0] != '\0') {
            format.append(pair[0] == '%' ? 2 : 1, pair[0]);
            at += pair == "{{" ? 1 : 0;
        }
    }
    if (!format.empty())
        flush();
    return calls;
}

std::vector<std::string> ExpressionPrinter::effect(const Expr& expr)
{
    static constexpr std::array fences{"__threadfence_block()", "__threadfence()", "__threadfence_system()"};
    switch (expr.op) {
    case Op::Print: return print(expr);
    case Op::Fence: return {fences.at(expr.index)};
    case Op::Sleep: return {call("__nanosleep", value(expr.args[0]).text).text};
    case Op::Call:
    case Op::Barrier: return {value(expr).text};
    case Op::Atomic: {
        constexpr std::string_view kUnwantedCast = "(long long)";
        const std::string text = atomic(expr).text;
        return {text.starts_with(kUnwantedCast) ? text.substr(kUnwantedCast.size()) : text};
    }
    default: return {prefix("(void)", value(expr)).text};
    }
}
} // namespace ks::codegen
