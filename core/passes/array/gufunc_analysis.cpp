#include "core/ir/analysis/effects.h"
#include "core/ir/build.h"
#include "core/passes/array/gufunc_body.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::passes::array {
namespace {
/// A loop this short is cheaper for every thread to repeat than to share.
constexpr std::int64_t kShortLoop = 4;

/// Whether a break leaves the loop whose body this is.
bool breaksOut(ir::Statements body)
{
    return std::any_of(body.begin(), body.end(), [](const ir::Stmt& stmt) {
        return stmt.kind == ir::Stmt::Kind::Break ||
               (stmt.kind == ir::Stmt::Kind::If && (breaksOut(stmt.body) || breaksOut(stmt.orElse)));
    });
}

/// The Extent of a variable, if that is all there is to the expression.
const ir::Expr* plainExtent(const ir::Expr& expr)
{
    if (expr.op == ir::Op::Cast && expr.type.is(DType::I64))
        return plainExtent(expr.args[0]);
    return expr.op == ir::Op::Extent && expr.args[0].op == ir::Op::Variable ? &expr : nullptr;
}

class BodyAnalyser {
public:
    BodyAnalyser(const ir::Module& module, const LoopNest& nest, const std::vector<std::vector<std::string>>& symbols,
                 bool strictOrder, BodyAnalysis& result)
        : m_module(module), m_nest(nest), m_symbols(symbols), m_strictOrder(strictOrder), m_result(result),
          m_function(result.function), m_assigned(ir::assignedIn(m_function.body))
    {
    }

    void run()
    {
        m_result.refusal = findEffects();
        if (m_result.refusal.empty())
            m_result.refusal = shareLoops(m_function.body, {});
        if (m_result.refusal.empty() && m_result.loops.empty())
            m_result.refusal = "the body has no long loop to share";
        if (m_result.refusal.empty())
            findRows();
    }

private:
    [[nodiscard]] const std::string& nameOf(int variable) const { return m_function.variables[variable].name; }

    /// What repeating the body in every thread would get wrong, if anything.
    std::string findEffects()
    {
        std::string found;
        ir::forEachStmt(m_function.body, [&](const ir::Stmt& stmt) {
            const ir::Expr* first = stmt.args.empty() ? nullptr : stmt.args.data();
            if (stmt.kind == ir::Stmt::Kind::Store && first->op == ir::Op::Variable &&
                first->index < m_function.parameterCount && m_nest.operands[first->index].role == Role::Output)
                m_result.written.insert(first->index);
            else if (stmt.kind == ir::Stmt::Kind::Store)
                found = fmt::format("line {} stores to something other than an output itself", stmt.span.line);
            else if ((first != nullptr && ir::isEffect(first->op)) ||
                     (first != nullptr && first->op == ir::Op::Call && ir::hasEffects(m_module, first->index)))
                found = fmt::format("line {} has an effect that must happen once", stmt.span.line);
        });
        for (const int array : m_result.written) {
            if (usesViewOf(m_function, array))
                found = fmt::format("the output '{}' is also reached through a view", nameOf(array));
        }
        return found;
    }

    /// Returns why the block cannot be run by a team, or nothing. `live` may be read after it.
    std::string shareLoops(ir::Statements block, const ir::Variables& live)
    {
        for (std::size_t k = 0; k < block.size(); ++k) {
            const ir::Stmt& stmt = block[k];
            std::string refusal = findHiddenLoop(stmt);
            if (refusal.empty() && (!stmt.body.empty() || !stmt.orElse.empty())) {
                ir::Variables after = ir::exposedIn(block.subspan(k + 1));
                after.insert(live.begin(), live.end());
                refusal = stmt.kind == ir::Stmt::Kind::If ? shareLoops(stmt.body, after) : shareLoop(stmt, after);
                if (refusal.empty())
                    refusal = shareLoops(stmt.orElse, after);
            }
            if (!refusal.empty())
                return refusal;
        }
        return {};
    }

    [[nodiscard]] std::string findHiddenLoop(const ir::Stmt& stmt) const
    {
        std::string found;
        for (const ir::Expr& arg : stmt.args) {
            ir::forEachNode(arg, [&](const ir::Expr& expr) {
                if (expr.op == ir::Op::Call && ir::hasLoops(m_module, expr.index))
                    found = fmt::format("the loop is inside '{}'", m_module.functions[expr.index].name);
            });
        }
        return found;
    }

    /// Shares the loop itself, or else those inside it.
    std::string shareLoop(const ir::Stmt& loop, ir::Variables live)
    {
        SharedLoop shared{.nested = ir::containsLoop(loop.body)};
        std::string refusal = examine(loop, live, shared);
        if (!shared.nested && loop.kind == ir::Stmt::Kind::For && !refusal.empty() &&
            knownRounds(loop).value_or(INT64_MAX) <= kShortLoop)
            return shareLoops(loop.body, live);
        if (shared.nested && (!refusal.empty() || !walksLastAxis(loop))) {
            const auto before = m_result.loops;
            live.merge(ir::exposedIn(ir::only(loop)));
            if (shareLoops(loop.body, live).empty() && m_result.loops.size() > before.size())
                return {};
            m_result.loops = before;
        }
        if (refusal.empty())
            m_result.loops[&loop] = std::move(shared);
        return refusal;
    }

    std::string examine(const ir::Stmt& loop, const ir::Variables& live, SharedLoop& shared) const
    {
        const std::string where = fmt::format("the loop on line {}", loop.span.line);
        if (loop.kind != ir::Stmt::Kind::For || ir::constantInteger(loop.args[2]).value_or(0) == 0 ||
            sizeOf(loop.args[0].type.dtype) < 4)
            return where + " is not a range with a constant step";
        if (breaksOut(loop.body) || ir::mayLeave(loop.body))
            return where + " can end early";
        const ir::Variables carried = ir::exposedIn(loop.body);
        ir::Variables unexplained;
        ir::Variables companions;
        for (const int variable : ir::assignedIn(loop.body)) {
            if (!carried.contains(variable) && !live.contains(variable))
                continue;
            const std::optional<Accumulator> accumulator = findAccumulator(loop.body, variable);
            if (!accumulator) {
                unexplained.insert(variable);
                continue;
            }
            if (m_strictOrder && !accumulator->idempotent() && !isWhole(m_function.variables[variable].type.dtype))
                return fmt::format("strict order keeps '{}' sequential in {}", nameOf(variable), where);
            companions.insert(accumulator->companions.begin(), accumulator->companions.end());
            shared.accumulators.push_back(*accumulator);
        }
        for (const int variable : unexplained) {
            if (!companions.contains(variable))
                return fmt::format("{} carries '{}' from one round to the next", where, nameOf(variable));
        }
        std::erase_if(shared.accumulators,
                      [&](const Accumulator& other) { return companions.contains(other.variable); });
        if (!companions.empty() && ir::constantInteger(loop.args[2]) < 0)
            return where + " looks for a position backwards";
        for (const int array : m_result.written) {
            if (ir::storesTo(loop.body, array) && !keepsToOwnElements(loop, array))
                return fmt::format("rounds of {} may meet at an element of '{}'", where, nameOf(array));
        }
        shared.rounds = knownRounds(loop).value_or(longestCoreAxis());
        return {};
    }

    /// Whether some axis has the loop's variable as its index in every access.
    [[nodiscard]] bool keepsToOwnElements(const ir::Stmt& loop, int array) const
    {
        const std::vector<ir::ElementAccess> accesses = ir::accessesIn(loop.body);
        for (int axis = 0; axis < m_function.variables[array].type.rank; ++axis) {
            if (std::all_of(accesses.begin(), accesses.end(), [&](const ir::ElementAccess& access) {
                    return access.array != array || isLoopIndex(access.index[axis], loop);
                }))
                return true;
        }
        return false;
    }

    /// Whether neighbouring rounds touch neighbouring elements of the arrays with the most axes.
    [[nodiscard]] static bool walksLastAxis(const ir::Stmt& loop)
    {
        const std::vector<ir::ElementAccess> accesses = ir::accessesIn(loop.body);
        return std::none_of(accesses.begin(), accesses.end(), [&](const ir::ElementAccess& access) {
            return access.index.size() > 1 &&
                   std::any_of(access.index.begin(), access.index.end() - 1,
                               [&](const ir::Expr& index) { return isLoopIndex(index, loop); });
        });
    }

    [[nodiscard]] const ir::Expr* parameterExtent(const ir::Expr& expr) const
    {
        const ir::Expr* extent = plainExtent(expr);
        const int array = extent != nullptr ? extent->args[0].index : m_function.parameterCount;
        return array < m_function.parameterCount && !m_assigned.contains(array) ? extent : nullptr;
    }

    [[nodiscard]] std::optional<std::int64_t> knownValue(const ir::Expr& expr) const
    {
        if (const ir::Expr* extent = parameterExtent(expr))
            return m_nest.operands[extent->args[0].index].core.shape[extent->index];
        return ir::constantInteger(expr);
    }

    [[nodiscard]] std::optional<std::int64_t> knownRounds(const ir::Stmt& loop) const
    {
        const auto start = knownValue(loop.args[0]);
        const auto stop = knownValue(loop.args[1]);
        const auto step = knownValue(loop.args[2]);
        const auto modest = [](auto value) { return value && *value > INT64_MIN / 4 && *value < INT64_MAX / 4; };
        if (!modest(start) || !modest(stop) || !modest(step) || *step == 0)
            return std::nullopt;
        return std::max<std::int64_t>((*stop - *start) / *step, 0);
    }

    [[nodiscard]] std::int64_t longestCoreAxis() const
    {
        std::int64_t longest = 0;
        for (const Operand& operand : m_nest.operands) {
            for (const std::int64_t extent : operand.core.shape)
                longest = std::max(longest, extent);
        }
        return longest;
    }

    /// The one-dimensional parameter to whose end the loop runs by ones, or -1.
    [[nodiscard]] int rowOf(const ir::Stmt& loop, const SharedLoop& shared) const
    {
        const ir::Expr* extent = parameterExtent(loop.args[1]);
        const bool plain = extent != nullptr && !shared.nested && ir::constantInteger(loop.args[2]) == 1 &&
                           ir::constantInteger(loop.args[0]).value_or(-1) >= 0;
        return plain && m_symbols[extent->args[0].index].size() == 1 ? extent->args[0].index : -1;
    }

    void findRows()
    {
        int& row = m_result.rowParameter;
        const auto rank = [this](int parameter) {
            return std::pair(m_nest.operands[parameter].core.shape[0], parameter);
        };
        for (const auto& [loop, shared] : m_result.loops) {
            const int candidate = rowOf(*loop, shared);
            if (candidate >= 0 && (row < 0 || rank(candidate) > rank(row)))
                row = candidate;
        }
        if (row < 0)
            return;
        for (auto& [loop, shared] : m_result.loops)
            shared.alongRow = rowOf(*loop, shared) >= 0 && m_symbols[rowOf(*loop, shared)] == m_symbols[row];
        for (int parameter = 0; parameter < m_function.parameterCount; ++parameter) {
            if (m_symbols[parameter] == m_symbols[row] && !m_assigned.contains(parameter))
                holdIfPossible(parameter);
        }
    }

    void holdIfPossible(int parameter)
    {
        const auto count = [&](ir::Statements block, const ir::Stmt* loop) {
            const std::vector<ir::ElementAccess> accesses = ir::accessesIn(block);
            return std::count_if(accesses.begin(), accesses.end(), [&](const ir::ElementAccess& access) {
                return access.array == parameter && (loop == nullptr || isLoopIndex(access.index[0], *loop));
            });
        };
        std::ptrdiff_t own = 0;
        for (const auto& [loop, shared] : m_result.loops)
            own += shared.alongRow ? count(loop->body, loop) : 0;
        if (own > 0 && !m_result.written.contains(parameter))
            m_result.held.push_back({parameter, std::nullopt});
        if (!m_result.written.contains(parameter) || own != count(m_function.body, nullptr))
            return;

        // The registers are written back whole, so the first loop to touch them must fill them all.
        const ir::Statements body = m_function.body;
        const auto uses = [&](const ir::Stmt& stmt) { return ir::touches(ir::only(stmt), parameter); };
        const auto first = std::find_if(body.begin(), body.end(), uses);
        const auto last = std::find_if(body.rbegin(), body.rend(), uses).base();
        if (m_result.loops.contains(&*first) && ir::constantInteger(first->args[0]) == 0 &&
            ir::overwrites(first->body, parameter) && !ir::mayLeave({first, last}))
            m_result.held.push_back({parameter, last - body.begin() - 1});
    }

    const ir::Module& m_module;
    const LoopNest& m_nest;
    const std::vector<std::vector<std::string>>& m_symbols;
    bool m_strictOrder;
    BodyAnalysis& m_result;
    const ir::Function& m_function;
    ir::Variables m_assigned;
};
} // namespace

BodyAnalysis analyseBody(const ir::Module& module, int body, const LoopNest& nest,
                         const std::vector<std::vector<std::string>>& symbols, bool strictOrder)
{
    ir::Variables scalarOutputs;
    for (std::size_t k = 0; k < symbols.size(); ++k) {
        if (nest.operands[k].role == Role::Output && symbols[k].empty())
            scalarOutputs.insert(static_cast<int>(k));
    }
    BodyAnalysis result{.function = simplifiedBody(module, body, scalarOutputs)};
    BodyAnalyser(module, nest, symbols, strictOrder, result).run();
    return result;
}
} // namespace ks::passes::array
