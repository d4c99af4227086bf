// Rewrites a module by what integers/range_analysis.h proves about it.
#include "core/passes/narrow_integers.h"

#include "core/ir/analysis/array_usage.h"
#include "core/ir/analysis/effects.h"
#include "core/ir/analysis/tuple_usage.h"
#include "core/ir/build.h"
#include "core/passes/integers/conversions.h"
#include "core/passes/integers/dead_assignments.h"
#include "core/passes/integers/range_analysis.h"

#include <bit>
#include <span>
#include <utility>

namespace ks::passes {
namespace {
bool is64BitInteger(const ir::Type& type)
{
    return type.is(DType::I64) || type.is(DType::U64);
}

void narrowTypeIfFits(ir::Type& type, const Range& range)
{
    if (is64BitInteger(type) && range.fits(DType::I32))
        type.dtype = DType::I32;
}

/// Gives 32 bits to the variables, and to the parameters and results of device functions, that never need more.
void narrowDeclarations(ir::Module& module, const ModuleRanges& ranges)
{
    for (std::size_t index = 0; index < module.functions.size(); ++index) {
        ir::Function& function = module.functions[index];
        std::vector<Range> held = ranges.parameters[index];
        held.resize(function.variables.size());
        const std::vector<int> tables = ir::findTables(function);
        ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
            if (stmt.kind == ir::Stmt::Kind::Assign && is64BitInteger(stmt.args[0].type)) {
                // No cast may come between an effect and its variable.
                const ir::Expr& value = stmt.args[0];
                const bool keepsType = value.op == ir::Op::Call ? ir::hasEffectsOrCalls(module.functions[value.index])
                                                                : ir::mayHaveEffect(value.op);
                held[stmt.target] = held[stmt.target].join(keepsType ? Range::of(DType::I64) : ranges.of(value).range);
            } else if (stmt.kind == ir::Stmt::Kind::Assign && tables[stmt.target] > 0) {
                for (const ir::Expr& item : stmt.args[0].args)
                    held[stmt.target] = held[stmt.target].join(ranges.of(item).range);
            } else if (stmt.kind == ir::Stmt::Kind::For) {
                const Range stop = ranges.of(stmt.args[1]).range;
                const Range step = ranges.of(stmt.args[2]).range;
                const Range counter = counterRange(ranges.of(stmt.args[0]).range, stop, step);
                held[stmt.target] = held[stmt.target].join(counter).join(stop).join(step);
            }
        });
        for (std::size_t variable = 0; variable < held.size(); ++variable) {
            ir::Type& type = function.variables[variable].type;
            for (ir::Type& part : tables[variable] > 0 ? std::span(type.items) : std::span(&type, 1))
                narrowTypeIfFits(part, held[variable]);
        }
        if (is64BitInteger(function.result) && !ir::hasEffectsOrCalls(function))
            narrowTypeIfFits(function.result, ranges.results[index]);
    }
}

/// Rewrites expressions from the leaves up. Each keeps its value, though a 64-bit one may come out as an int32, and
/// its user casts it back if it needs to. Ranges are found by address, so a node's is read before it moves.
class IntegerNarrower {
public:
    IntegerNarrower(const ir::Module& module, const ir::Function& function, const ModuleRanges& ranges)
        : m_module(module), m_function(function), m_ranges(ranges)
    {
    }

    void rewrite(ir::Stmt& stmt)
    {
        using Kind = ir::Stmt::Kind;
        if (stmt.kind == Kind::For)
            stmt.ascending = stmt.ascending || m_ranges.of(stmt.args[2]).range.low > 0;
        for (Expr& arg : stmt.args) {
            if (stmt.kind == Kind::Assign || stmt.kind == Kind::For)
                rewriteAs(arg, m_function.variables[stmt.target].type);
            else if (stmt.kind == Kind::Return)
                rewriteAs(arg, m_function.result);
            else if (stmt.kind == Kind::Store && &arg == &stmt.args.back())
                rewriteAs(arg, arg.type);
            else
                rewrite(arg);
        }
    }

private:
    using Expr = ir::Expr;
    using Op = ir::Op;

    static void convert(Expr& expr, DType dtype)
    {
        if (expr.type.dtype != dtype)
            expr = ir::cast(std::move(expr), dtype);
    }

    void rewriteAs(Expr& expr, const ir::Type& type)
    {
        const bool integer = type.isScalar() && isInteger(type.dtype);
        const DType dtype = type.dtype;
        if (expr.op == Op::MakeTuple && expr.type != type) {
            for (std::size_t i = 0; i < expr.args.size(); ++i)
                rewriteAs(expr.args[i], type.items[i]);
            expr.type = type;
            return;
        }
        rewrite(expr);
        if (integer)
            convert(expr, dtype);
    }

    static void replaceByOperand(Expr& expr, std::size_t index)
    {
        Expr operand = std::move(expr.args[index]);
        expr = std::move(operand);
    }

    void rewrite(Expr& expr)
    {
        const bool integer = expr.type.isScalar() && isInteger(expr.type.dtype);
        switch (expr.op) {
        case Op::Constant: return narrowTypeIfFits(expr.type, m_ranges.of(expr).range);
        case Op::Variable: expr.type.dtype = m_function.variables[expr.index].type.dtype; return;
        case Op::Cast: return rewriteCast(expr);
        case Op::Call:
            for (std::size_t i = 0; i < expr.args.size(); ++i)
                rewriteAs(expr.args[i], m_module.functions[expr.index].variables[i].type);
            expr.type.dtype = m_module.functions[expr.index].result.dtype;
            return;
        case Op::Select:
            rewrite(expr.args[0]);
            return integer ? rewriteAlike(expr, 1, true) : rewriteOperands(expr, 1, 1);
        case Op::Load:
        case Op::LoadVector:
        case Op::Subarray:
        case Op::Reinterpret:
        case Op::Allocate:
        case Op::Print: return rewriteOperands(expr, 0, expr.args.size());
        case Op::TupleItem:
        case Op::TupleAt:
            if (Expr& tuple = expr.args[0]; integer && tuple.op == Op::Variable) {
                tuple.type = m_function.variables[tuple.index].type;
                expr.type = tuple.type.items[expr.op == Op::TupleItem ? expr.index : 0];
            }
            return rewriteOperands(expr, 0, expr.args.size());
        case Op::Atomic: return rewriteOperands(expr, 0, 1 + expr.args[0].type.rank);
        default: break;
        }
        if (ir::isComparison(expr.op) && is64BitInteger(expr.args[0].type))
            rewriteAlike(expr, 0, true);
        else if (integer && (expr.op == Op::Wrap || ir::isCalculation(expr.op)))
            rewriteArithmetic(expr);
        else
            rewriteOperands(expr, 0, 0);
    }

    /// Operands from `firstTyped` on keep their types; those before it may be any integer.
    void rewriteOperands(Expr& expr, std::size_t first, std::size_t firstTyped)
    {
        for (std::size_t i = first; i < expr.args.size(); ++i) {
            if (i < firstTyped)
                rewrite(expr.args[i]);
            else
                rewriteAs(expr.args[i], expr.args[i].type);
        }
    }

    /// For operands of one type: they and an integer result become int32 if all can and `mayNarrow` allows.
    void rewriteAlike(Expr& expr, std::size_t first, bool mayNarrow)
    {
        const std::size_t last = expr.op == Op::IntegerPower ? 1 : expr.args.size();
        const DType original = expr.args[first].type.dtype;
        for (std::size_t i = first; i < expr.args.size(); ++i) {
            rewrite(expr.args[i]);
            mayNarrow = mayNarrow && (i >= last || expr.args[i].type.dtype == DType::I32);
        }
        const DType dtype = mayNarrow ? DType::I32 : original;
        for (std::size_t i = first; i < last; ++i)
            convert(expr.args[i], dtype);
        if (expr.type.dtype != DType::Bool)
            expr.type.dtype = dtype;
    }

    void rewriteCast(Expr& expr)
    {
        const ExpressionRange result = m_ranges.of(expr);
        Expr& operand = expr.args[0];
        rewrite(operand);
        if (!expr.type.isScalar())
            return;
        if (isWhole(operand.type.dtype) && sizeOf(operand.type.dtype) <= 4 && !result.wraps)
            narrowTypeIfFits(expr.type, result.range);
        if (operand.type.dtype == expr.type.dtype)
            replaceByOperand(expr, 0);
        else
            castInsideChoice(expr);
    }

    void rewriteArithmetic(Expr& expr)
    {
        const ExpressionRange result = m_ranges.of(expr);
        const Range a = m_ranges.of(expr.args[0]).range;
        const Range b = expr.args.size() > 1 ? m_ranges.of(expr.args[1]).range : Range{};
        if (expr.op == Op::Wrap && a.low >= 0) {
            rewrite(expr.args[0]);
            return replaceByOperand(expr, 0);
        }
        const bool shifts = expr.op == Op::ShiftLeft || expr.op == Op::ShiftRight;
        bool mayNarrow = !result.wraps && result.range.fits(DType::I32) && is64BitInteger(expr.type);
        if (shifts)
            mayNarrow = mayNarrow && b.within({0, 31});
        else if (expr.op == Op::Remainder)
            mayNarrow = mayNarrow && b.low >= 0;
        rewriteAlike(expr, 0, mayNarrow);

        expr.exact = expr.exact || (shifts ? b.within({0, 8 * sizeOf(expr.type.dtype) - 1}) : !result.wraps);
        if (expr.op == Op::FloorDivide || expr.op == Op::FloorModulo)
            simplifyDivision(expr, a, b);
        else if (expr.op == Op::Wrap && a.high < 0)
            countFromEnd(expr);
        else if (expr.op == Op::IntegerPower && b == Range::of(2) && expr.args[0].op == Op::Variable)
            multiplyOut(expr);
    }

    /// Python and C agree when nothing is negative, and shifts and masks round down as Python does.
    static void simplifyDivision(Expr& expr, const Range& a, const Range& b)
    {
        const bool divides = expr.op == Op::FloorDivide;
        const auto divisor = static_cast<std::uint64_t>(b.low);
        if (b.low > 0 && a.low >= 0) {
            expr.op = divides ? Op::Divide : Op::Remainder;
            expr.index = 0;
        } else if (b.low > 0 && b.isSingle() && std::has_single_bit(divisor) && expr.args[1].op == Op::Constant &&
                   expr.args[1].text.empty()) {
            expr.op = divides ? Op::ShiftRight : Op::BitAnd;
            expr.index = 0;
            expr.exact = true;
            expr.args[1].value.integer = divides ? std::countr_zero(divisor) : static_cast<std::int64_t>(divisor - 1);
        }
    }

    static void countFromEnd(Expr& wrap)
    {
        std::swap(wrap.args[0], wrap.args[1]);
        wrap.op = Op::Add;
        Expr& distance = wrap.args[1];
        if (distance.op != Op::Constant || !distance.text.empty() || distance.value.integer < -0x7fffffff ||
            promotesToInt(wrap.type.dtype))
            return;
        wrap.op = Op::Subtract;
        distance.value.integer = -distance.value.integer;
    }

    static void multiplyOut(Expr& square)
    {
        square.op = Op::Multiply;
        square.index = 0;
        square.args[1] = square.args[0];
    }

    const ir::Module& m_module;
    const ir::Function& m_function;
    const ModuleRanges& m_ranges;
};
} // namespace

void narrowIntegers(ir::Module& module)
{
    const ModuleRanges ranges = analyseRanges(module);
    narrowDeclarations(module, ranges);
    for (ir::Function& function : module.functions) {
        IntegerNarrower narrower(module, function, ranges);
        ir::forEachStmt(function.body, [&narrower](ir::Stmt& stmt) { narrower.rewrite(stmt); });
        dropDeadAssignments(function);
        mergeRetypedVariables(function);
    }
}
} // namespace ks::passes
