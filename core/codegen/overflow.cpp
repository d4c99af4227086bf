#include "core/codegen/overflow.h"

#include "core/ir/analysis/expressions.h"

#include <algorithm>
#include <array>

namespace ks::codegen {
namespace {
using ir::Expr;
using ir::Op;
using ir::Stmt;

/// What becomes of a value.
enum class Demand : std::uint8_t {
    Index,     ///< It addresses an array, so a correct program never lets it overflow.
    Bits,      ///< Only its low bits matter.
    Magnitude, ///< Its sign or size is examined.
};

class DemandFinder {
public:
    explicit DemandFinder(const ir::Module& module) : m_module(module), m_results(module.functions.size())
    {
        m_memory.fill(Demand::Bits);
        for (const ir::Function& function : module.functions)
            m_variables.emplace_back(function.variables.size());
    }

    std::unordered_set<const Expr*> run()
    {
        do {
            m_changed = false;
            for (m_function = 0; m_function < m_module.functions.size(); ++m_function)
                visit(m_module.functions[m_function].body);
        } while (m_changed);
        return std::move(m_wrapping);
    }

private:
    void raise(Demand& known, Demand demand)
    {
        m_changed = m_changed || demand > known;
        known = std::max(known, demand);
    }

    Demand& memory(const Expr& array) { return m_memory[static_cast<std::size_t>(array.type.dtype)]; }

    /// Backwards, the way that demands travel.
    void visit(const ir::Block& block)
    {
        for (auto stmt = block.rbegin(); stmt != block.rend(); ++stmt) {
            visit(stmt->orElse);
            visit(stmt->body);
            switch (stmt->kind) {
            case Stmt::Kind::Assign: visitAll(stmt->args, m_variables[m_function][stmt->target]); break;
            case Stmt::Kind::Return: visitAll(stmt->args, m_results[m_function]); break;
            case Stmt::Kind::For: visitBounds(stmt->args); break;
            case Stmt::Kind::Store:
                for (const Expr& arg : stmt->args)
                    visit(arg, &arg == &stmt->args.back() ? memory(stmt->args[0]) : Demand::Index);
                break;
            default: visitAll(stmt->args, Demand::Bits);
            }
        }
    }

    void visitAll(const std::vector<Expr>& operands, Demand demand)
    {
        for (const Expr& operand : operands)
            visit(operand, demand);
    }

    /// As in `i < n - 1`: a size passed to a kernel is nowhere near its type's limits.
    [[nodiscard]] bool isOffsetSize(const Expr& expr) const
    {
        const ir::Function& function = m_module.functions[m_function];
        if (!function.isKernel || (expr.op != Op::Add && expr.op != Op::Subtract))
            return false;
        const Expr& size = expr.args[0];
        const Expr& offset = expr.args[1];
        return size.op == Op::Variable && size.index < function.parameterCount && offset.op == Op::Constant &&
               offset.value.integer >= 0 && offset.value.integer <= 1024;
    }

    void visitBounds(const std::vector<Expr>& operands)
    {
        const bool constant = std::any_of(operands.begin(), operands.end(), ir::isConstantTree) && operands.size() == 2;
        for (const Expr& operand : operands)
            visit(operand, !constant && isOffsetSize(operand) ? Demand::Bits : Demand::Magnitude);
    }

    void visitArithmetic(const Expr& expr, Demand demand)
    {
        const bool mayOverflow = !expr.exact && (expr.type.is(DType::I32) || expr.type.is(DType::I64));
        // The compiler warns of an overflow between constants, wherever the result goes.
        if (mayOverflow && (demand == Demand::Magnitude || isConstantTree(expr)))
            m_wrapping.insert(&expr);
        visitAll(expr.args, expr.op == Op::Abs ? Demand::Magnitude : demand);
    }

    void visit(const Expr& expr, Demand demand)
    {
        switch (expr.op) {
        case Op::Variable: return raise(m_variables[m_function][expr.index], demand);
        case Op::Add:
        case Op::Subtract:
        case Op::Multiply:
        case Op::Negate:
        case Op::Abs: return visitArithmetic(expr, demand);
        case Op::BitAnd:
        case Op::BitOr:
        case Op::BitXor:
        case Op::BitNot:
        case Op::ShiftLeft:
        case Op::Print: return visitAll(expr.args, std::max(demand, Demand::Bits));
        case Op::Wrap:
        case Op::Select:
        case Op::MakeTuple:
        case Op::TupleItem:
        case Op::TupleAt: return visitAll(expr.args, demand);
        case Op::Cast: {
            const DType from = expr.args[0].type.dtype;
            const bool integers = isInteger(from) && isInteger(expr.type.dtype);
            const bool keepsBits = demand == Demand::Index || sizeOf(expr.type.dtype) <= sizeOf(from);
            return visitAll(expr.args, integers && keepsBits ? demand : Demand::Magnitude);
        }
        case Op::Load:
        case Op::LoadVector: raise(memory(expr.args[0]), demand); return visitAll(expr.args, Demand::Index);
        case Op::Subarray:
        case Op::Reinterpret:
        case Op::Atomic: return visitAll(expr.args, Demand::Index);
        case Op::Shuffle: return visitAll(expr.args, Demand::Bits);
        case Op::Call:
            raise(m_results[expr.index], demand);
            for (std::size_t i = 0; i < expr.args.size(); ++i)
                visit(expr.args[i], m_variables[expr.index][i]);
            return;
        case Op::Less:
        case Op::LessEqual:
        case Op::Greater:
        case Op::GreaterEqual:
        case Op::Equal:
        case Op::NotEqual: return visitBounds(expr.args);
        default: return visitAll(expr.args, Demand::Magnitude);
        }
    }

    const ir::Module& m_module;
    std::vector<std::vector<Demand>> m_variables;
    std::vector<Demand> m_results;
    /// By dtype, since the compiler may hand a stored value straight to a later load.
    std::array<Demand, kDTypes.size()> m_memory{};
    std::unordered_set<const Expr*> m_wrapping;
    std::size_t m_function = 0;
    bool m_changed = false;
};
} // namespace

std::unordered_set<const ir::Expr*> findWrappingArithmetic(const ir::Module& module)
{
    return DemandFinder(module).run();
}
} // namespace ks::codegen
