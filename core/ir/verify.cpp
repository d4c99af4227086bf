#include "core/ir/verify.h"

#include "core/ir/analysis/dataflow.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::ir {
namespace {
template <class Items>
bool isIndexOf(int index, const Items& items)
{
    return index >= 0 && index < std::ssize(items);
}

bool allHaveType(std::span<const Expr> operands, const Type& type)
{
    return std::ranges::all_of(operands, [&type](const Expr& operand) { return operand.type == type; });
}

/// Whether the operands start with an array and one integer for each of its axes, and have `more` after those.
bool addressesElement(std::span<const Expr> operands, int more)
{
    if (operands.empty() || !operands[0].type.isArray() || std::ssize(operands) != 1 + operands[0].type.rank + more)
        return false;
    return std::ranges::all_of(operands.subspan(1, operands[0].type.rank),
                               [](const Expr& index) { return index.type.isScalar() && isWhole(index.type.dtype); });
}

class FunctionVerifier {
public:
    FunctionVerifier(const Module& module, const Function& function, std::vector<std::string>& problems)
        : m_module(module), m_function(function), m_problems(problems)
    {
    }

    void run()
    {
        m_line = m_function.span.line;
        require(m_function.parameterCount <= std::ssize(m_function.variables), "a parameter has no variable");
        require(!m_function.isKernel || m_function.result.isVoid(), "a kernel has a result");
        // The body of an external function only stands for its effects.
        if (!m_function.external)
            checkBlock(m_function.body, false);
    }

private:
    bool require(bool holds, std::string_view breach)
    {
        if (!holds)
            m_problems.push_back(fmt::format("{}, in {} at line {}", breach, m_function.name, m_line));
        return holds;
    }

    [[nodiscard]] bool fitsCallee(const Expr& call) const
    {
        if (!isIndexOf(call.index, m_module.functions))
            return false;
        const Function& callee = m_module.functions[call.index];
        return call.type == callee.result && std::ssize(call.args) == callee.parameterCount &&
               call.args.size() <= callee.variables.size() &&
               std::equal(
                   call.args.begin(), call.args.end(), callee.variables.begin(),
                   [](const Expr& operand, const Variable& parameter) { return operand.type == parameter.type; });
    }

    /// The number of operands is known to be right.
    [[nodiscard]] bool isWellTyped(const Expr& expr) const
    {
        const std::span<const Expr> operands = expr.args;
        switch (expr.op) {
        case Op::Variable:
            return isIndexOf(expr.index, m_function.variables) && expr.type == m_function.variables[expr.index].type;
        case Op::StaticArray: return isIndexOf(expr.index, m_module.arrays) && expr.type.isArray();
        case Op::IntegerPower: return operands[0].type == expr.type && isWhole(operands[1].type.dtype);
        case Op::Select: return operands[0].type.is(DType::Bool) && allHaveType(operands.subspan(1), expr.type);
        case Op::Cast:
            return expr.type.kind == operands[0].type.kind &&
                   (!expr.type.isScalar() ||
                    (expr.type.dtype != DType::Record &&
                     (!isComplex(operands[0].type.dtype) || isComplex(expr.type.dtype) || expr.type.is(DType::Bool))));
        case Op::Call: return fitsCallee(expr);
        case Op::TupleItem:
            return isIndexOf(expr.index, operands[0].type.items) && operands[0].type.items[expr.index] == expr.type;
        case Op::Address: return operands[0].type.isArray() && expr.type.is(DType::U64);
        case Op::Extent:
        case Op::Stride: return operands[0].type.isArray() && expr.index >= 0 && expr.index < operands[0].type.rank;
        case Op::Wrap: return allHaveType(operands, expr.type);
        case Op::Load:
            return addressesElement(operands, 0) && expr.type.is(operands[0].type.dtype) &&
                   expr.type.dtype != DType::Record;
        case Op::LoadVector: return addressesElement(operands, 0) && expr.type.isTuple();
        case Op::Atomic:
            return addressesElement(operands, expr.index == static_cast<int>(AtomicOp::CompareExchange) ? 2 : 1);
        default: break;
        }
        switch (groupOf(expr.op)) {
        case OpGroup::Arithmetic:
        case OpGroup::Bits: return expr.type.isScalar() && allHaveType(operands, expr.type);
        case OpGroup::Comparison:
            return expr.type.is(DType::Bool) && operands[0].type.isScalar() && allHaveType(operands, operands[0].type);
        case OpGroup::Logic: return expr.type.is(DType::Bool) && allHaveType(operands, expr.type);
        case OpGroup::View: return expr.type.isArray() && !operands.empty() && operands[0].type.isArray();
        default: return true;
        }
    }

    void checkExpr(const Expr& expr, bool mayBeEffect)
    {
        const OpTraits& traits = traitsOf(expr.op);
        if (traits.operands != kAnyCount && std::ssize(expr.args) != traits.operands)
            require(false, fmt::format("{} has {} operands", traits.name, expr.args.size()));
        else if (!isWellTyped(expr))
            require(false, fmt::format("{} is ill-typed", traits.name));
        if (isEffect(expr.op) && !mayBeEffect)
            require(false, fmt::format("{} has an effect, but is part of a larger expression", traits.name));
        for (const Expr& operand : expr.args)
            checkExpr(operand, false);
    }

    [[nodiscard]] bool givesTarget(const Stmt& stmt, std::size_t operands) const
    {
        return isIndexOf(stmt.target, m_function.variables) && stmt.args.size() == operands &&
               allHaveType(stmt.args, m_function.variables[stmt.target].type);
    }

    void checkLoop(const Stmt& loop)
    {
        if (!require(givesTarget(loop, 3), "a for loop is ill-typed"))
            return;
        for (const int assigned : assignedIn(loop.body))
            require(assigned != loop.target && !mentions(loop.args[1], assigned) && !mentions(loop.args[2], assigned),
                    "a for loop's body assigns its counter, limit or step");
    }

    void checkStmt(const Stmt& stmt, bool inLoop)
    {
        switch (stmt.kind) {
        case Stmt::Kind::Assign: require(givesTarget(stmt, 1), "an assignment is ill-typed"); break;
        case Stmt::Kind::For: checkLoop(stmt); break;
        case Stmt::Kind::Store:
            require(addressesElement(stmt.args, 1) &&
                        (stmt.args.back().type.isTuple() || stmt.args.back().type.is(stmt.args[0].type.dtype)),
                    "a store is ill-typed");
            break;
        case Stmt::Kind::If:
        case Stmt::Kind::While:
            require(stmt.args.size() == 1 && stmt.args[0].type.is(DType::Bool), "a condition is not a bool");
            break;
        case Stmt::Kind::Return:
            require((stmt.args.empty() ? Type{} : stmt.args[0].type) == m_function.result, "a return is ill-typed");
            break;
        case Stmt::Kind::Break:
        case Stmt::Kind::Continue: require(inLoop, "a break or continue is outside any loop"); break;
        case Stmt::Kind::Evaluate: require(stmt.args.size() == 1, "an evaluation lacks its expression"); break;
        case Stmt::Kind::Fail:
        case Stmt::Kind::Comment: break;
        }
    }

    void checkBlock(const Block& block, bool inLoop)
    {
        for (const Stmt& stmt : block) {
            m_line = stmt.span.line;
            checkStmt(stmt, inLoop);
            for (const Expr& operand : stmt.args)
                checkExpr(operand, stmt.kind == Stmt::Kind::Assign || stmt.kind == Stmt::Kind::Evaluate);
            checkBlock(stmt.body, inLoop || stmt.kind == Stmt::Kind::For || stmt.kind == Stmt::Kind::While);
            checkBlock(stmt.orElse, inLoop);
        }
    }

    const Module& m_module;
    const Function& m_function;
    std::vector<std::string>& m_problems;
    int m_line = 0;
};
} // namespace

std::vector<std::string> verify(const Module& module)
{
    std::vector<std::string> problems;
    for (const Function& function : module.functions)
        FunctionVerifier(module, function, problems).run();
    return problems;
}
} // namespace ks::ir
