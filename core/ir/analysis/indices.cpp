// The kernel is walked once, in the order in which it runs, with a symbolic value in each variable. Both branches of
// an `if` are taken and their values merged. A loop's body is walked once, for a round whose number is a symbol.
#include "core/ir/analysis/indices.h"

#include "core/ir/analysis/symbolic_value.h"

#include <algorithm>
#include <span>
#include <utility>

namespace ks::ir {
namespace {
using symbolic::Condition;
using symbolic::ValueRef;

/// In expression nodes. It bounds the time that a huge kernel adds to every translation.
constexpr std::int64_t kIndexBudget = 200'000;
constexpr std::size_t kDeepestCall = 32;

/// What is known at one point of one call.
struct WalkState {
    std::vector<ValueRef> variables; ///< Null until assigned.
    GuardId guard = kUnguarded;
    bool reachable = true;
};

/// What a loop's body does to the variables and to the flow of control.
struct LoopSummary {
    std::map<int, std::vector<const Stmt*>> assignments;
    bool returns = false;
    bool breaks = false;
    bool continues = false;

    void add(std::span<const Stmt> block, bool nested)
    {
        for (const Stmt& stmt : block) {
            if (stmt.kind == Stmt::Kind::Assign || stmt.kind == Stmt::Kind::For)
                assignments[stmt.target].push_back(&stmt);
            returns = returns || stmt.kind == Stmt::Kind::Return || stmt.kind == Stmt::Kind::Fail;
            breaks = breaks || (!nested && stmt.kind == Stmt::Kind::Break);
            continues = continues || (!nested && stmt.kind == Stmt::Kind::Continue);
            add(stmt.body, nested || stmt.kind != Stmt::Kind::If);
            add(stmt.orElse, nested);
        }
    }
};

const Expr& withoutCasts(const Expr& expr)
{
    return expr.op == Op::Cast && isInteger(expr.args[0].type.dtype) ? withoutCasts(expr.args[0]) : expr;
}

class IndexWalker {
public:
    IndexWalker(const Module& module, KernelIndices& found)
        : m_module(module), m_found(found), m_symbols(found.symbols), m_algebra(found.symbols)
    {
    }

    void walkKernel(const Function& kernel)
    {
        std::vector<ValueRef> arguments;
        for (int index = 0; index < kernel.parameterCount; ++index) {
            const Type& type = kernel.variables[index].type;
            std::vector<Polynomial> extents(type.rank);
            for (int axis = 0; axis < type.rank; ++axis)
                extents[axis] = m_symbols.extent(index, axis);
            arguments.push_back(type.isArray()          ? viewOf({.parameter = index, .direct = true}, extents)
                                : isInteger(type.dtype) ? m_algebra.whole(m_symbols.scalar(index))
                                                        : m_algebra.unknown(type, 0));
        }
        (void)call(kernel, std::move(arguments));
    }

private:
    struct Frame {
        const Function* function = nullptr;
        std::vector<ValueRef> results;
        int failures = 0;
    };

    static ValueRef viewOf(ArrayOrigin origin, std::vector<Polynomial> extents)
    {
        return std::make_shared<const symbolic::Value>(
            symbolic::Value{.view = symbolic::View::whole(origin, std::move(extents))});
    }

    [[nodiscard]] const Type& typeOf(int variable) const { return m_frames.back().function->variables[variable].type; }

    ValueRef read(WalkState& state, int variable)
    {
        ValueRef& value = state.variables[variable];
        if (!value)
            value = m_algebra.zero(typeOf(variable));
        return value;
    }

    void require(Condition condition)
    {
        for (Constraint& constraint : condition) {
            m_found.guards.push_back({std::move(constraint), m_state.guard});
            m_state.guard = static_cast<GuardId>(m_found.guards.size()) - 1;
        }
    }

    /// From here on, only some threads run, and which ones is not kept.
    void requireSomething() { require({{m_symbols.unknown(0)}}); }

    void noteNarrow(const std::vector<NarrowValue>& values, int parameter = -1)
    {
        for (const NarrowValue& value : values)
            m_found.narrowUses.push_back({value, m_state.guard, parameter});
    }

    ValueRef call(const Function& function, std::vector<ValueRef> arguments)
    {
        const auto isRunning = [&function](const Frame& frame) { return frame.function == &function; };
        Sources sources = 0;
        bool getsArrays = false;
        for (const ValueRef& argument : arguments) {
            sources |= argument->sources;
            getsArrays = getsArrays || argument->view || !argument->items.empty();
        }
        if (m_frames.size() == kDeepestCall || std::ranges::any_of(m_frames, isRunning)) {
            m_found.complete = m_found.complete && !getsArrays;
            return m_algebra.unknown(function.result, sources);
        }
        arguments.resize(function.variables.size());
        WalkState caller = std::exchange(m_state, {std::move(arguments), m_state.guard});
        m_frames.push_back({&function});
        walk(function.body);
        const Frame frame = std::move(m_frames.back());
        m_frames.pop_back();
        m_state = std::move(caller);
        if (frame.failures > 0 && !m_frames.empty()) {
            ++m_frames.back().failures;
            requireSomething();
        }
        ValueRef result = frame.results.empty() ? m_algebra.unknown(function.result, sources) : frame.results[0];
        for (const ValueRef& other : frame.results)
            result = m_algebra.choose(function.result, {.sources = sources}, result, other);
        return result;
    }

    /// `expressions` are an array, its indices and perhaps more; `values` are theirs.
    void noteAccess(Access::Kind kind, const std::vector<Expr>& expressions, const std::vector<ValueRef>& values,
                    const SourceSpan& span)
    {
        const std::optional<symbolic::View>& view = values[0]->view;
        if (!view)
            return;
        Access access{.kind = kind, .array = view->origin, .guard = m_state.guard, .span = span};
        for (const symbolic::ViewAxis& axis : view->underlying) {
            access.indices.push_back(axis.offset);
            access.extents.push_back(axis.limit);
        }
        noteNarrow(values[0]->narrow, view->origin.parameter);
        for (std::size_t axis = 0; axis < view->axes.size(); ++axis) {
            const int place = view->axes[axis];
            const Polynomial index =
                access.indices[place] + view->underlying[place].step * m_algebra.numberOf(*values[1 + axis]);
            access.indices[place] = m_algebra.numberOf(*m_algebra.whole(index));
            noteNarrow(symbolic::Algebra::narrowIn(expressions[1 + axis], *values[1 + axis]), view->origin.parameter);
        }
        m_found.accesses.push_back(std::move(access));
    }

    std::vector<ValueRef> evaluateAll(const std::vector<Expr>& expressions)
    {
        std::vector<ValueRef> values;
        values.reserve(expressions.size());
        for (const Expr& expr : expressions)
            values.push_back(evaluate(expr));
        return values;
    }

    /// For an operand that is evaluated only when `condition` has this truth.
    ValueRef evaluateIf(const symbolic::Value& condition, bool truth, const Expr& expr)
    {
        const GuardId outer = m_state.guard;
        require(m_algebra.meaningOf(condition, truth));
        ValueRef value = evaluate(expr);
        m_state.guard = outer;
        return value;
    }

    ValueRef evaluate(const Expr& expr)
    {
        --m_budget;
        switch (expr.op) {
        case Op::Variable: return read(m_state, expr.index);
        case Op::And:
        case Op::Or: {
            const ValueRef left = evaluate(expr.args[0]);
            return m_algebra.apply(expr, {left, evaluateIf(*left, expr.op == Op::And, expr.args[1])});
        }
        case Op::Select: {
            const ValueRef condition = evaluate(expr.args[0]);
            const ValueRef first = evaluateIf(*condition, true, expr.args[1]);
            return m_algebra.choose(expr.type, *condition, first, evaluateIf(*condition, false, expr.args[2]));
        }
        case Op::Call: return call(m_module.functions[expr.index], evaluateAll(expr.args));
        case Op::StaticArray: {
            const StaticArray& array = m_module.arrays[expr.index];
            std::vector<Polynomial> extents(array.shape.begin(), array.shape.end());
            if (array.space == Space::DynamicShared)
                extents = {m_symbols.unknown(0)};
            return viewOf({.staticArray = expr.index, .global = false, .direct = true}, std::move(extents));
        }
        case Op::Allocate: {
            std::vector<Polynomial> extents;
            for (const ValueRef& extent : evaluateAll(expr.args))
                extents.push_back(m_algebra.numberOf(*extent));
            return viewOf({.global = false}, std::move(extents));
        }
        case Op::Load:
        case Op::LoadVector:
        case Op::Atomic: {
            const bool atomic = expr.op == Op::Atomic;
            noteAccess(atomic ? Access::Kind::Atomic : Access::Kind::Load, expr.args, evaluateAll(expr.args),
                       expr.span);
            return m_algebra.unknown(expr.type, atomic ? kFromAtomic : 0);
        }
        default: return m_algebra.apply(expr, evaluateAll(expr.args));
        }
    }

    /// The stores from `first` on that happen whenever `guard` holds.
    [[nodiscard]] std::vector<Access> certainStores(GuardId guard, std::size_t first, std::size_t firstJoined) const
    {
        std::vector<Access> stores;
        const auto isCertain = [guard](const Access& access) {
            return access.kind == Access::Kind::Store && access.guard == guard && access.array.parameter >= 0;
        };
        std::ranges::copy_if(std::span(m_found.accesses).subspan(first), std::back_inserter(stores), isCertain);
        std::ranges::copy_if(std::span(m_found.storesOnBothBranches).subspan(firstJoined), std::back_inserter(stores),
                             isCertain);
        return stores;
    }

    struct Branch {
        WalkState end;
        bool loses = false; ///< Some of the threads that enter it leave the function or the round.
        std::vector<Access> stores;
    };

    Branch walkBranch(WalkState start, Condition condition, const Block& block)
    {
        m_state = std::move(start);
        require(std::move(condition));
        const GuardId entry = m_state.guard;
        const std::size_t first = m_found.accesses.size();
        const std::size_t firstJoined = m_found.storesOnBothBranches.size();
        walk(block);
        const bool loses = m_state.guard != entry;
        return {std::move(m_state), loses, certainStores(entry, first, firstJoined)};
    }

    void walkIf(const Stmt& stmt)
    {
        const ValueRef condition = evaluate(stmt.args[0]);
        noteNarrow(condition->narrow);
        const WalkState before = std::move(m_state);
        m_budget -= std::ssize(before.variables) / 16;
        Branch yes = walkBranch(before, m_algebra.meaningOf(*condition, true), stmt.body);
        Branch no = walkBranch(before, m_algebra.meaningOf(*condition, false), stmt.orElse);
        m_budget -= std::ssize(yes.stores) * std::ssize(no.stores) / 16;
        for (Access& store : yes.stores) {
            const auto isSame = [&store](const Access& other) {
                return other.array == store.array && other.indices == store.indices;
            };
            store.guard = before.guard;
            if (m_budget > 0 && std::ranges::any_of(no.stores, isSame))
                m_found.storesOnBothBranches.push_back(std::move(store));
        }
        if (!yes.end.reachable || !no.end.reachable) {
            m_state = std::move(yes.end.reachable ? yes.end : no.end);
            return;
        }
        m_state = {std::move(yes.end.variables), before.guard};
        for (int variable = 0; variable < std::ssize(before.variables); ++variable) {
            ValueRef& value = m_state.variables[variable];
            const ValueRef& other = no.end.variables[variable];
            // Only a scalar has a value before it is assigned.
            if ((!value || !other) && !typeOf(variable).isScalar())
                value = value ? value : other;
            else if (value != other)
                value = m_algebra.choose(typeOf(variable), *condition, read(m_state, variable), read(no.end, variable));
        }
        if (yes.loses || no.loses)
            requireSomething();
    }

    /// What `variable` gains in each round, if the body has one plain "variable += step" and the step never changes.
    std::optional<Polynomial> stepOf(int variable, const Stmt& loop, const LoopSummary& summary)
    {
        const std::vector<const Stmt*>& assignments = summary.assignments.at(variable);
        const Stmt& stmt = *assignments[0];
        const auto place = std::ranges::find_if(loop.body, [&stmt](const Stmt& each) { return &each == &stmt; });
        if (assignments.size() != 1 || stmt.kind != Stmt::Kind::Assign || place == loop.body.end() ||
            !typeOf(variable).isScalar() || !isInteger(typeOf(variable).dtype))
            return std::nullopt;
        if (summary.continues) {
            LoopSummary earlier;
            earlier.add({loop.body.begin(), place}, false);
            if (earlier.continues)
                return std::nullopt;
        }
        const Expr& sum = withoutCasts(stmt.args[0]);
        if (sum.op != Op::Add && sum.op != Op::Subtract)
            return std::nullopt;
        for (int side = 0; side < (sum.op == Op::Add ? 2 : 1); ++side) {
            const Expr& own = withoutCasts(sum.args[side]);
            bool changes = own.op != Op::Variable || own.index != variable;
            forEachNode(sum.args[1 - side], [&](const Expr& part) {
                changes = changes || part.op == Op::Load || part.op == Op::Call ||
                          (part.op == Op::Variable && (summary.assignments.contains(part.index) ||
                                                       (loop.kind == Stmt::Kind::For && part.index == loop.target)));
            });
            if (!changes)
                return m_algebra.numberOf(*evaluate(sum.args[1 - side])) * (sum.op == Op::Add ? 1 : -1);
        }
        return std::nullopt;
    }

    [[nodiscard]] Sources sourcesIn(const Expr& expr, const std::map<int, Sources>& carried) const
    {
        if (expr.op == Op::Load || expr.op == Op::Atomic)
            return expr.op == Op::Atomic ? kFromAtomic : 0;
        Sources sources = expr.op == Op::Special ? sourceOf(static_cast<Special>(expr.index)) : 0;
        if (expr.op == Op::Variable) {
            const auto found = carried.find(expr.index);
            const ValueRef& value = m_state.variables[expr.index];
            sources = (found != carried.end() ? found->second : 0) | (value ? value->sources : 0);
        }
        for (const Expr& operand : expr.args)
            sources |= sourcesIn(operand, carried);
        return sources;
    }

    /// Values for the loop's variables that are true of the start of any round, and of its end.
    std::map<int, ValueRef> forget(const LoopSummary& summary)
    {
        std::map<int, Sources> carried;
        // The second pass sees what the first round hands to the next.
        for (int pass = 0; pass < 2; ++pass) {
            for (const auto& [variable, assignments] : summary.assignments) {
                for (const Stmt* stmt : assignments)
                    carried[variable] |= sourcesIn(stmt->args[0], carried);
                m_budget -= std::ssize(assignments);
            }
        }
        std::map<int, ValueRef> values;
        for (const auto& [variable, sources] : carried) {
            const ValueRef& before = m_state.variables[variable];
            values[variable] = m_algebra.unknown(typeOf(variable), sources | (before ? before->sources : 0));
        }
        return values;
    }

    Polynomial signOf(const Polynomial& step)
    {
        if (const std::optional<std::int64_t> fixed = step.constant())
            return std::clamp<std::int64_t>(*fixed, -1, 1);
        const auto isLaunchExtent = [this](SymbolId id) {
            return m_symbols[id].kind == Symbol::Kind::Register &&
                   (m_symbols[id].sources & (sourcesOf(Special::BlockDimX) | sourcesOf(Special::GridDimX))) != 0;
        };
        const bool isPositive = std::ranges::all_of(step.terms(), [&](const auto& term) {
            return term.second > 0 && std::ranges::all_of(term.first, isLaunchExtent);
        });
        return isPositive ? 1 : m_symbols.operation(Op::Minimum, m_symbols.operation(Op::Maximum, step, -1), 1);
    }

    void enterFor(const Stmt& loop, const std::vector<ValueRef>& bounds, const Polynomial& round)
    {
        const Polynomial step = m_algebra.numberOf(*bounds[2]);
        const Polynomial direction = signOf(step);
        const ValueRef counter = m_algebra.whole(m_algebra.numberOf(*bounds[0]) + step * round, bounds[0]->narrow);
        const Polynomial left = (m_algebra.numberOf(*bounds[1]) - m_algebra.numberOf(*counter)) * direction - 1;
        require({{m_algebra.numberOf(*m_algebra.whole(left))}});
        m_state.variables[loop.target] = counter;
    }

    void walkLoop(const Stmt& loop)
    {
        LoopSummary summary;
        summary.add(loop.body, false);
        const std::vector<ValueRef> head = evaluateAll(loop.args);
        WalkState after = m_state;
        m_budget -= std::ssize(after.variables) / 16;
        const Polynomial round = m_symbols.round();
        std::map<int, ValueRef> atStart = forget(summary);
        for (auto& [variable, value] : atStart) {
            if (const std::optional<Polynomial> step = stepOf(variable, loop, summary))
                value = m_algebra.whole(m_algebra.numberOf(*read(m_state, variable)) + *step * round);
        }
        for (const auto& [variable, value] : forget(summary))
            after.variables[variable] = value;
        for (const auto& [variable, value] : atStart)
            m_state.variables[variable] = value;
        if (loop.kind == Stmt::Kind::For) {
            enterFor(loop, head, round);
        } else {
            // A linear test that passes in the first round and in this one has passed in all between.
            noteNarrow(head[0]->narrow);
            require(m_algebra.meaningOf(*head[0], true));
            require(m_algebra.meaningOf(*evaluate(loop.args[0]), true));
        }
        if (summary.breaks || summary.returns)
            requireSomething();
        walk(loop.body);
        m_state = std::move(after);
        if (summary.returns)
            requireSomething();
    }

    void walk(const Stmt& stmt)
    {
        switch (stmt.kind) {
        case Stmt::Kind::Assign: m_state.variables[stmt.target] = evaluate(stmt.args[0]); return;
        case Stmt::Kind::Store: return noteAccess(Access::Kind::Store, stmt.args, evaluateAll(stmt.args), stmt.span);
        case Stmt::Kind::Evaluate: (void)evaluate(stmt.args[0]); return;
        case Stmt::Kind::If: return walkIf(stmt);
        case Stmt::Kind::While:
        case Stmt::Kind::For: return walkLoop(stmt);
        case Stmt::Kind::Comment: return;
        case Stmt::Kind::Return:
            for (ValueRef& result : evaluateAll(stmt.args))
                m_frames.back().results.push_back(std::move(result));
            break;
        case Stmt::Kind::Fail: ++m_frames.back().failures; break;
        case Stmt::Kind::Break:
        case Stmt::Kind::Continue: break;
        }
        m_state.reachable = false;
    }

    void walk(const Block& block)
    {
        for (auto stmt = block.begin(); stmt != block.end() && m_state.reachable; ++stmt) {
            if (--m_budget < 0) {
                m_found.complete = false;
                return;
            }
            walk(*stmt);
        }
    }

    const Module& m_module;
    KernelIndices& m_found;
    SymbolTable& m_symbols;
    symbolic::Algebra m_algebra;
    WalkState m_state;
    std::vector<Frame> m_frames;
    std::int64_t m_budget = kIndexBudget;
};
} // namespace

std::vector<Constraint> KernelIndices::constraints(GuardId guard) const
{
    std::vector<Constraint> all;
    for (; guard != kUnguarded; guard = guards[guard].outer)
        all.push_back(guards[guard].constraint);
    return all;
}

Sources KernelIndices::sourcesOfGuard(GuardId guard) const
{
    Sources all = 0;
    for (; guard != kUnguarded; guard = guards[guard].outer)
        all |= symbols.sources(guards[guard].constraint.value);
    return all;
}

Sources KernelIndices::sourcesOfIndices(const Access& access) const
{
    Sources all = 0;
    for (const Polynomial& index : access.indices)
        all |= symbols.sources(index);
    return all;
}

KernelIndices analyseIndices(const Module& module, const Function& kernel)
{
    KernelIndices found;
    for (const Function& function : module.functions) {
        forEachExpr(function.body, [&found](const Expr& expr) {
            found.registers |= expr.op == Op::Special ? sourceOf(static_cast<Special>(expr.index)) : 0;
        });
    }
    IndexWalker(module, found).walkKernel(kernel);
    return found;
}
} // namespace ks::ir
