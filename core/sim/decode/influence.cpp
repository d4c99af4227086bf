#include "core/sim/decode/influence.h"

#include "core/ir/analysis/effects.h"
#include "core/ir/analysis/expressions.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

namespace ks::sim {
namespace {
/// Choice: the value decides a branch that the thing is in. Value: the thing is computed from it.
enum class Influence : std::uint8_t { None, Choice, Value };

/// The tests and the statements with effects that a value reaches.
using Uses = std::map<const ir::Stmt*, Influence>;

/// Follows the values of some nodes forward through a function's variables.
class InfluenceTracer {
public:
    InfluenceTracer(const ir::Module& module, std::function<bool(const ir::Expr&)> isSource)
        : m_module(module), m_isSource(std::move(isSource))
    {
    }

    Uses trace(const ir::Function& function)
    {
        walk(function.body, false);
        return std::move(m_uses);
    }

private:
    using Variables = std::map<int, Influence>; ///< Those that are influenced.
    using Kind = ir::Stmt::Kind;

    static void join(Variables& into, const Variables& other)
    {
        for (const auto& [variable, influence] : other)
            into[variable] = std::max(into[variable], influence);
    }

    [[nodiscard]] Influence influenceOn(const ir::Expr& expr) const
    {
        if (m_isSource(expr))
            return Influence::Value;
        const auto found = expr.op == ir::Op::Variable ? m_variables.find(expr.index) : m_variables.end();
        return found != m_variables.end() ? found->second : influenceOn(expr.args);
    }

    [[nodiscard]] Influence influenceOn(const std::vector<ir::Expr>& exprs) const
    {
        Influence most = Influence::None;
        for (const ir::Expr& expr : exprs)
            most = std::max(most, influenceOn(expr));
        return most;
    }

    void noteUse(const ir::Stmt& stmt, Influence influence)
    {
        if (influence != Influence::None)
            m_uses[&stmt] = std::max(m_uses[&stmt], influence);
    }

    void set(int variable, Influence influence)
    {
        if (influence == Influence::None)
            m_variables.erase(variable);
        else
            m_variables[variable] = influence;
    }

    void evaluate(const ir::Stmt& stmt, Influence least)
    {
        const ir::Expr& expr = stmt.args[0];
        if (expr.op == ir::Op::Atomic || expr.op == ir::Op::Print ||
            (expr.op == ir::Op::Call && ir::hasEffects(m_module, expr.index)))
            noteUse(stmt, std::max(least, influenceOn(expr.args)));
        // An atomic gives what was in memory, whatever its operands are.
        const bool fresh = expr.op == ir::Op::Atomic && !m_isSource(expr);
        if (stmt.kind == Kind::Assign)
            set(stmt.target, fresh ? least : std::max(least, influenceOn(expr)));
    }

    /// Returns whether the value decides if the statements after the branch run.
    bool branch(const ir::Stmt& stmt, bool chosen)
    {
        const Influence test = influenceOn(stmt.args);
        noteUse(stmt, test);
        const int jumpsBefore = m_chosenJumps;
        Variables other = m_variables;
        walk(stmt.body, chosen || test != Influence::None);
        std::swap(m_variables, other);
        walk(stmt.orElse, chosen || test != Influence::None);
        join(m_variables, other);
        return m_chosenJumps != jumpsBefore;
    }

    void loop(const ir::Stmt& stmt, bool chosen)
    {
        const Variables outer = std::exchange(m_atJumps, {});
        const int jumpsBefore = m_chosenJumps;
        Variables atHead;
        do {
            atHead = m_variables;
            const Influence test = influenceOn(stmt.args);
            noteUse(stmt, test);
            if (stmt.kind == Kind::For)
                set(stmt.target, test);
            walk(stmt.body, chosen || test != Influence::None);
            join(m_variables, m_atJumps);
            join(m_variables, atHead);
        } while (m_variables != atHead);
        m_atJumps = outer;
        m_chosenJumps = jumpsBefore;
    }

    /// `chosen` says that the value decides whether the block runs.
    void walk(const ir::Block& block, bool chosen)
    {
        for (const ir::Stmt& stmt : block) {
            const Influence least = chosen ? Influence::Choice : Influence::None;
            switch (stmt.kind) {
            case Kind::Assign:
            case Kind::Evaluate: evaluate(stmt, least); break;
            case Kind::Store: noteUse(stmt, std::max(least, influenceOn(stmt.args))); break;
            case Kind::If: chosen = branch(stmt, chosen) || chosen; break;
            case Kind::While:
            case Kind::For: loop(stmt, chosen); break;
            case Kind::Break:
            case Kind::Continue:
            case Kind::Return:
                noteUse(stmt, influenceOn(stmt.args));
                join(m_atJumps, m_variables);
                m_chosenJumps += chosen ? 1 : 0;
                break;
            case Kind::Fail:
            case Kind::Comment: break;
            }
        }
    }

    const ir::Module& m_module;
    std::function<bool(const ir::Expr&)> m_isSource;
    Variables m_variables;
    Variables m_atJumps; ///< At the breaks and continues of the innermost loop.
    int m_chosenJumps = 0;
    Uses m_uses;
};

Uses usesOf(const ir::Module& module, const ir::Function& function, const ir::Expr& source)
{
    return InfluenceTracer(module, [&source](const ir::Expr& node) { return &node == &source; }).trace(function);
}

const ir::Expr* effectOf(const ir::Stmt& stmt, ir::Op op)
{
    const bool evaluates = stmt.kind == ir::Stmt::Kind::Assign || stmt.kind == ir::Stmt::Kind::Evaluate;
    return evaluates && stmt.args[0].op == op ? stmt.args.data() : nullptr;
}

/// A constant that is stored at a fixed place, or at the atomic's index in another array: `changed[0] = 1`.
bool raisesFlag(const ir::Stmt& store, const ir::Expr& atomic)
{
    const auto isFixed = [](const ir::Expr& expr) { return expr.op == ir::Op::Constant; };
    const auto isPlace = [&](const ir::Expr& index) {
        const auto unwrapped = [](const ir::Expr& expr) -> const ir::Expr& {
            return expr.op == ir::Op::Wrap ? expr.args[0] : expr;
        };
        const auto first = atomic.args.begin() + 1;
        return isFixed(index) || std::any_of(first, first + atomic.args[0].type.rank, [&](const ir::Expr& other) {
                   return ir::sameExpr(unwrapped(index), unwrapped(other));
               });
    };
    return isFixed(store.args.back()) && std::all_of(store.args.begin() + 1, store.args.end() - 1, isPlace);
}
} // namespace

bool heedsResult(const ir::Module& module, const ir::Function& function, const ir::Expr& atomic)
{
    return std::ranges::any_of(usesOf(module, function, atomic), [](const Uses::value_type& use) {
        return use.second == Influence::Value && !effectOf(*use.first, ir::Op::Print);
    });
}

bool onlyGuards(const ir::Module& module, const ir::Function& function, const ir::Expr& load, const ir::Expr& atomic)
{
    const auto op = static_cast<ir::AtomicOp>(atomic.index);
    const bool claims = op == ir::AtomicOp::CompareExchange || op == ir::AtomicOp::Exchange;
    const Uses uses = usesOf(module, function, load);
    const auto feedsAtomic = [&atomic](const Uses::value_type& use) {
        const ir::Expr* other = effectOf(*use.first, ir::Op::Atomic);
        return use.second == Influence::Value && other &&
               (other == &atomic || ir::sameExpr(other->args[0], atomic.args[0]));
    };
    // The usual loop round a cas tries again if its first guess was out of date.
    if (op == ir::AtomicOp::CompareExchange && std::ranges::any_of(uses, feedsAtomic) &&
        heedsResult(module, function, atomic))
        return true;
    const Uses confirmed =
        InfluenceTracer(module, [](const ir::Expr& node) { return node.op == ir::Op::Atomic; }).trace(function);
    return std::ranges::all_of(uses, [&](const Uses::value_type& use) {
        const ir::Stmt& stmt = *use.first;
        if (stmt.kind == ir::Stmt::Kind::If || stmt.kind == ir::Stmt::Kind::While || feedsAtomic(use))
            return true;
        if (use.second == Influence::Value)
            return false;
        // A slot that is claimed stays claimed, but whether a thread beats a running maximum depends on its timing.
        return claims || stmt.kind != ir::Stmt::Kind::Store || confirmed.contains(&stmt) || raisesFlag(stmt, atomic);
    });
}
} // namespace ks::sim
