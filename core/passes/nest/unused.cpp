// dropUnused: liveness, worked out backwards through structured code.
#include "core/ir/analysis/effects.h"
#include "core/passes/nest/fold.h"

#include <algorithm>

namespace ks::passes::nest {
namespace {
using Live = std::vector<bool>;

void unite(Live& live, const Live& other)
{
    for (std::size_t i = 0; i < live.size(); ++i)
        live[i] = live[i] || other[i];
}

class Sweeper {
public:
    explicit Sweeper(const Nest& nest) : m_module(nest.module), m_symbols(nest.symbols) {}

    /// Turns what is live after the block into what is live before it. Returns whether any of it is needed.
    bool sweep(Block& block, Live& live, bool drops)
    {
        Block kept;
        bool needed = false;
        for (auto stmt = block.rbegin(); stmt != block.rend(); ++stmt) {
            if (drops && stmt + 1 != block.rend() && passesOn(stmt[1], *stmt, live)) {
                stmt[1].target = stmt->target;
                continue;
            }
            if (!isNeeded(*stmt, live, drops))
                continue;
            needed = true;
            markReads(*stmt, live);
            if (drops)
                kept.push_back(std::move(*stmt));
        }
        if (drops)
            block.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
        return needed;
    }

private:
    /// Whether the two are `t = value` and `v = t`, and nothing else needs t.
    [[nodiscard]] bool passesOn(const Stmt& first, const Stmt& second, const Live& live) const
    {
        return first.kind == Kind::Assign && second.kind == Kind::Assign && !live[first.target] &&
               ir::isVariable(second.args[0], first.target) && !m_symbols.has(first.target);
    }

    static void markReads(const Stmt& stmt, Live& live)
    {
        for (const Expr& operand : stmt.args) {
            ir::forEachNode(operand, [&live](const Expr& expr) {
                if (expr.op == Op::Variable)
                    live[expr.index] = true;
            });
        }
    }

    [[nodiscard]] bool hasEffect(const Expr& expr) const
    {
        return expr.op == Op::Call ? ir::hasEffects(m_module, expr.index) : ir::mayHaveEffect(expr.op);
    }

    bool isNeeded(Stmt& stmt, Live& live, bool drops)
    {
        switch (stmt.kind) {
        case Kind::Assign: {
            const bool read = live[stmt.target];
            live[stmt.target] = false;
            if (!read && drops && stmt.args[0].op == Op::Atomic)
                stmt.kind = Kind::Evaluate;
            return read || hasEffect(stmt.args[0]);
        }
        case Kind::Evaluate: return hasEffect(stmt.args[0]);
        case Kind::If: {
            Live other = live;
            const bool first = sweep(stmt.body, live, drops);
            const bool second = sweep(stmt.orElse, other, drops);
            unite(live, other);
            if (drops && second && !first) {
                std::swap(stmt.body, stmt.orElse);
                stmt.args[0] = ir::unary(Op::Not, std::move(stmt.args[0]));
            }
            return first || second;
        }
        case Kind::For:
        case Kind::While: return isLoopNeeded(stmt, live, drops);
        case Kind::Break:
        case Kind::Continue: unite(live, m_heads.back()); return true;
        case Kind::Comment: return false;
        default: return true;
        }
    }

    bool isLoopNeeded(Stmt& loop, Live& live, bool drops)
    {
        if (loop.kind == Kind::While)
            markReads(loop, live);
        bool needed = false;
        for (Live before; before != live;) {
            before = live;
            m_heads.push_back(before);
            needed = sweep(loop.body, live, false);
            m_heads.pop_back();
            if (loop.kind == Kind::For)
                live[loop.target] = false;
            unite(live, before);
        }
        if (drops) {
            Live inside = live;
            m_heads.push_back(live);
            sweep(loop.body, inside, true);
            m_heads.pop_back();
        }
        return needed || loop.kind == Kind::While;
    }

    const ir::Module& m_module;
    const Symbols& m_symbols;
    std::vector<Live> m_heads; ///< For each loop around the statement, what is live at its head or after it.
};
} // namespace

void dropUnused(const Nest& nest, Block& block, const ir::Variables& live)
{
    Live flags(nest.function.variables.size());
    for (const int variable : live)
        flags[variable] = true;
    Sweeper(nest).sweep(block, flags, true);
}
} // namespace ks::passes::nest
