#include "core/passes/nest/fold.h"

#include "core/ir/rewrite.h"

#include <algorithm>
#include <cmath>

namespace ks::passes::nest {
namespace {
bool isIntegerValue(const Expr& expr)
{
    return expr.type.isScalar() && isInteger(expr.type.dtype);
}

bool isDivision(Op op)
{
    return op == Op::Divide || op == Op::FloorDivide || op == Op::Remainder || op == Op::FloorModulo;
}

bool weighsOperands(const Expr& expr)
{
    return (ir::isComparison(expr.op) || expr.op == Op::Minimum || expr.op == Op::Maximum) &&
           isIntegerValue(expr.args[0]);
}

/// The outcome of `difference OP 0`, if it is the same throughout the range.
std::optional<bool> outcome(Op op, Interval difference)
{
    const bool below = difference.low < 0;
    const bool zero = difference.low <= 0 && difference.high >= 0;
    const bool above = difference.high > 0;
    const bool ifBelow = op == Op::Less || op == Op::LessEqual || op == Op::NotEqual;
    const bool ifZero = op == Op::Equal || op == Op::LessEqual || op == Op::GreaterEqual;
    const bool ifAbove = op == Op::Greater || op == Op::GreaterEqual || op == Op::NotEqual;
    const bool mayHold = (below && ifBelow) || (zero && ifZero) || (above && ifAbove);
    const bool mayFail = (below && !ifBelow) || (zero && !ifZero) || (above && !ifAbove);
    return mayHold && mayFail ? std::nullopt : std::optional(mayHold);
}

class Folder {
public:
    Folder(Nest& nest, bool counts) : m_nest(nest), m_symbols(nest.symbols), m_counts(counts) {}

    void run(Block& block)
    {
        Block result;
        for (Stmt& stmt : block)
            visit(stmt, result);
        block = std::move(result);
    }

private:
    void visit(Stmt& stmt, Block& out)
    {
        if (stmt.kind == Kind::While)
            forget(stmt);
        for (Expr& operand : stmt.args)
            visit(operand);
        if (stmt.kind == Kind::If)
            return visitBranch(stmt, out);
        if (stmt.kind == Kind::For)
            return visitLoop(stmt, out);
        if (stmt.kind == Kind::While) {
            run(stmt.body);
            forget(stmt);
        } else if (stmt.kind == Kind::Assign && !m_symbols.has(stmt.target)) {
            learn(stmt.target, stmt.args[0]);
        }
        out.push_back(std::move(stmt));
    }

    void visitBranch(Stmt& stmt, Block& out)
    {
        if (const std::optional<std::int64_t> taken = ir::constantInteger(stmt.args[0])) {
            for (Stmt& inner : *taken != 0 ? stmt.body : stmt.orElse)
                visit(inner, out);
            return;
        }
        ir::Substitution other = m_known;
        run(stmt.body);
        std::swap(other, m_known);
        run(stmt.orElse);
        std::erase_if(m_known, [&other](const auto& entry) {
            const auto found = other.find(entry.first);
            return found == other.end() || !ir::sameExpr(found->second, entry.second);
        });
        out.push_back(std::move(stmt));
    }

    void visitLoop(Stmt& loop, Block& out)
    {
        if (m_counts)
            count(loop);
        const std::optional<Affine> start = m_symbols.affine(loop.args[0]);
        const std::optional<Affine> stop = m_symbols.affine(loop.args[1]);
        const std::int64_t step = ir::constantInteger(loop.args[2]).value_or(0);
        if (start && stop && step > 0) {
            const Interval length = m_symbols.range(*stop - *start);
            if (length.high <= 0)
                return;
            if (length.low > 0 && length.high <= static_cast<double>(step) && !jumpsOut(loop.body)) {
                ir::substitute(loop.body, {{loop.target, loop.args[0]}});
                for (Stmt& inner : loop.body)
                    visit(inner, out);
                return;
            }
        }
        forget(loop);
        m_symbols.enter(loop);
        run(loop.body);
        forget(loop);
        out.push_back(std::move(loop));
    }

    /// The rounds of a grid-stride loop differ by one between threads, so it gets the larger number and a guard.
    void count(Stmt& loop)
    {
        const std::optional<Affine> start = m_symbols.affine(loop.args[0]);
        const std::optional<Affine> stop = m_symbols.affine(loop.args[1]);
        const std::optional<Affine> stride = m_symbols.affine(loop.args[2]);
        const std::int64_t step = stride && stride->terms.empty() ? stride->constant : 0;
        const ir::Variable user = m_nest.function.variables[loop.target];
        const bool hasOwnCounter = m_symbols.has(loop.target);
        std::optional<Rounds> rounds = m_symbols.roundsOf(loop);
        if (rounds && hasOwnCounter)
            return;
        const bool plain = rounds.has_value();
        if (!plain && start && stop && step != 0) {
            const Interval length = m_symbols.range((*stop - *start) * (step > 0 ? 1 : -1));
            const auto size = static_cast<double>(std::abs(step));
            if (length.high - length.low < size && std::abs(length.high) < 0x1p50)
                rounds = Rounds{0, std::max<std::int64_t>(std::llround(std::ceil(length.high / size)), 0)};
        }
        if (!rounds || !start) {
            if (!hasOwnCounter) {
                const int counter = ir::addVariable(m_nest.function, user.name, user.type);
                ir::substitute(loop.body, {{std::exchange(loop.target, counter), m_nest.variable(counter)}});
            }
            return;
        }
        const int counter = m_nest.addSymbol(plain ? user.name : user.name + "_round", *rounds);
        const Expr value = m_symbols.expr(plain ? Affine::of(counter) : *start + Affine::of(counter) * step);
        ir::substitute(loop.body, {{loop.target, ir::cast(value, user.type.dtype)}});
        if (!plain) {
            Stmt guard = ir::ifElse(ir::binary(step > 0 ? Op::Less : Op::Greater, ir::cast(value, DType::I64),
                                               ir::cast(loop.args[1], DType::I64)),
                                    std::move(loop.body));
            guard.span = loop.span;
            loop.body = {std::move(guard)};
        }
        const DType dtype = m_symbols[counter].dtype;
        loop.target = counter;
        loop.args = {ir::integer(rounds->low, dtype), ir::cast(m_symbols.expr(rounds->end()), dtype),
                     ir::integer(1, dtype)};
        loop.ascending = true;
    }

    void forget(const Stmt& loop)
    {
        for (const int variable : ir::assignedIn(ir::only(loop)))
            forget(variable);
    }

    void forget(int variable)
    {
        m_known.erase(variable);
        if (m_counts)
            std::erase_if(m_known, [variable](const auto& entry) { return ir::isVariable(entry.second, variable); });
    }

    [[nodiscard]] bool isSettled(const Expr& value) const
    {
        if (value.op == Op::MakeTuple)
            return std::ranges::all_of(value.args, [this](const Expr& item) { return isSettled(item); });
        return (value.op == Op::Constant && isWhole(value.type.dtype)) || m_symbols.affine(value);
    }

    void learn(int target, const Expr& value)
    {
        forget(target);
        // Inlining leaves copies of arguments, which would hide that a loop only adds to a total.
        const bool isCopy = m_counts && value.op == Op::Variable && value.type.isScalar() && value.index != target;
        if (!isCopy && !isSettled(value))
            return;
        m_known[target] = value;
        std::vector<ir::Variable>& variables = m_nest.function.variables;
        const std::optional<Affine> sum = m_counts ? m_symbols.affine(value) : std::nullopt;
        for (const auto& [symbol, factor] : sum.value_or(Affine()).terms) {
            if (factor == 1 && variables[symbol].temporary && !variables[target].temporary)
                variables[symbol] = {variables[target].name, variables[symbol].type};
        }
    }

    void visit(Expr& expr)
    {
        for (Expr& operand : expr.args)
            visit(operand);
        std::optional<Expr> simpler = simplified(expr);
        if (simpler) {
            const SourceSpan span = expr.span;
            expr = std::move(*simpler);
            ir::forEachNode(expr, [&span](Expr& node) { node.span = node.span.line == 0 ? span : node.span; });
        } else {
            ir::simplifyTop(expr);
        }
    }

    [[nodiscard]] Expr written(const Affine& value, DType dtype) const
    {
        Affine kept{.constant = value.constant};
        for (const auto& [symbol, factor] : value.terms) {
            const Interval range = m_symbols[symbol].range;
            kept =
                range.low == range.high ? kept + std::llround(range.low) * factor : kept + Affine::of(symbol) * factor;
        }
        return kept == Affine::of(kept.terms.empty() ? -1 : kept.terms.begin()->first)
                   ? ir::cast(m_nest.variable(kept.terms.begin()->first), dtype)
                   : ir::cast(m_symbols.expr(kept), dtype);
    }

    [[nodiscard]] std::optional<Expr> simplified(const Expr& expr) const
    {
        if (expr.op == Op::Variable && m_known.contains(expr.index))
            return m_known.at(expr.index);
        if (const std::optional<Affine> value = m_symbols.affine(expr))
            return written(*value, expr.type.dtype);
        if (weighsOperands(expr))
            return weighed(expr);
        if (expr.op == Op::Wrap) {
            const std::optional<bool> negative = outcome(Op::Less, m_symbols.range(expr.args[0]));
            if (!negative)
                return std::nullopt;
            return *negative ? ir::binary(Op::Add, expr.args[0], expr.args[1]) : expr.args[0];
        }
        if (isDivision(expr.op) && isIntegerValue(expr))
            return divided(expr);
        if (expr.type.is(DType::Bool) && expr.args.size() == 2) {
            const bool all = expr.op == Op::And || expr.op == Op::BitAnd;
            for (const int side : {0, 1}) {
                const std::optional<std::int64_t> value = ir::constantInteger(expr.args[side]);
                if (value && (all || expr.op == Op::Or || expr.op == Op::BitOr))
                    return expr.args[(*value != 0) == all ? 1 - side : side];
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] std::optional<Expr> weighed(const Expr& expr) const
    {
        const std::optional<Affine> a = m_symbols.affine(expr.args[0]);
        const std::optional<Affine> b = m_symbols.affine(expr.args[1]);
        const Interval left = m_symbols.range(expr.args[0]);
        const Interval right = m_symbols.range(expr.args[1]);
        const Interval difference =
            a && b ? m_symbols.range(*a - *b) : Interval{left.low - right.high, left.high - right.low};
        if (ir::isComparison(expr.op)) {
            const std::optional<bool> holds = outcome(expr.op, difference);
            return holds ? std::optional(ir::boolean(*holds)) : std::nullopt;
        }
        if (difference.low < 0 && difference.high > 0)
            return std::nullopt;
        return expr.args[(difference.high <= 0) == (expr.op == Op::Minimum) ? 0 : 1];
    }

    [[nodiscard]] std::optional<Expr> divided(const Expr& expr) const
    {
        const std::optional<Affine> value = m_symbols.affine(expr.args[0]);
        const std::optional<Affine> by = m_symbols.affine(expr.args[1]);
        const bool truncates = expr.op == Op::Divide || expr.op == Op::Remainder;
        if (!value || !by || !by->terms.empty() || by->constant < 1 || (truncates && m_symbols.range(*value).low < 0))
            return std::nullopt;
        const auto [quotient, rest] = partition(*value, by->constant);
        const Interval range = m_symbols.range(rest);
        const double wholes = std::floor(range.low / static_cast<double>(by->constant));
        if (wholes != std::floor(range.high / static_cast<double>(by->constant)))
            return std::nullopt;
        return written(expr.op == Op::Divide || expr.op == Op::FloorDivide
                           ? quotient + std::llround(wholes)
                           : rest + -std::llround(wholes) * by->constant,
                       expr.type.dtype);
    }

    Nest& m_nest;
    Symbols& m_symbols;
    bool m_counts;
    ir::Substitution m_known;
};
} // namespace

void fold(Nest& nest, Block& block)
{
    Folder(nest, false).run(block);
}

void foldAndCount(Nest& nest, Block& block)
{
    Folder(nest, true).run(block);
}

void tidy(Nest& nest)
{
    foldAndCount(nest, nest.function.body);
    dropUnused(nest, nest.function.body);
}

std::vector<Affine> decisionsIn(const Nest& nest, const Block& block)
{
    std::vector<Affine> decisions;
    ir::forEachExpr(block, [&](const Expr& expr) {
        const bool wraps = expr.op == Op::Wrap || expr.op == Op::FloorModulo || expr.op == Op::Remainder;
        const std::optional<Affine> a =
            wraps || weighsOperands(expr) ? nest.symbols.affine(expr.args[0]) : std::nullopt;
        const std::optional<Affine> b = a ? nest.symbols.affine(expr.args[1]) : std::nullopt;
        if (a && wraps)
            decisions.push_back(*a);
        if (a && b && expr.op != Op::Wrap)
            decisions.push_back(*a - *b);
    });
    return decisions;
}
} // namespace ks::passes::nest
