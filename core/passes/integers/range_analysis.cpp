#include "core/passes/integers/range_analysis.h"

#include "core/passes/integers/range_state.h"

#include <array>
#include <utility>

namespace ks::passes {
namespace {
using ir::Expr;
using ir::Op;
using ir::Stmt;

bool isIntegerScalar(const ir::Type& type)
{
    return type.isScalar() && isInteger(type.dtype);
}

Range anyValueOf(const ir::Type& type)
{
    if (type.isTuple())
        return Range::of(DType::Record);
    return type.isScalar() && isWhole(type.dtype) ? Range::of(type.dtype) : Range{};
}

/// The values of a - b for which `a op b` holds.
Range differenceWhen(Op op)
{
    switch (op) {
    case Op::Equal: return Range::of(0);
    case Op::Less: return {-ir::kUnbounded, -1};
    case Op::LessEqual: return {-ir::kUnbounded, 0};
    case Op::Greater: return {1, ir::kUnbounded};
    case Op::GreaterEqual: return {0, ir::kUnbounded};
    default: return {-ir::kUnbounded, ir::kUnbounded};
    }
}

/// `range` less a single value at either end of it.
Range withoutEnd(Range range, const Range& excluded)
{
    if (excluded.isSingle() && range.low == excluded.low)
        ++range.low;
    else if (excluded.isSingle() && range.high == excluded.low)
        --range.high;
    return range;
}

/// The values that a For's body sees.
Range visitedRange(const Range& start, const Range& stop, const Range& step)
{
    const Range upwards = step.high > 0 ? Range{start.low, stop.high - 1} : Range{};
    return upwards.join(step.low < 0 ? Range{stop.low + 1, start.high} : Range{});
}

/// A bit for each axis in a product of distinct extents of one narrow array variable; 0 for anything else.
std::uint64_t multipliedAxes(const Expr& expr, const Expr*& array)
{
    if (expr.op == Op::Cast && expr.type.is(DType::I64))
        return multipliedAxes(expr.args[0], array);
    if (expr.op == Op::Multiply) {
        const std::uint64_t left = multipliedAxes(expr.args[0], array);
        const std::uint64_t right = left == 0 ? 0 : multipliedAxes(expr.args[1], array);
        return right == 0 || (left & right) != 0 ? 0 : left | right;
    }
    if (expr.op != Op::Extent || expr.args[0].op != Op::Variable || expr.args[0].type.wide || expr.index >= 63 ||
        (array && array->index != expr.args[0].index))
        return 0;
    array = &expr.args[0];
    return std::uint64_t{1} << expr.index;
}

bool isSizeOfNarrowArray(const Expr& expr)
{
    const Expr* array = nullptr;
    const std::uint64_t axes = multipliedAxes(expr, array);
    return axes != 0 && array->type.rank < 63 && axes == (std::uint64_t{1} << array->type.rank) - 1;
}

class FunctionAnalysis {
public:
    FunctionAnalysis(const ir::Module& module, int index, bool narrowGrid, ModuleRanges& ranges)
        : m_module(module), m_function(module.functions[index]), m_index(index), m_narrowGrid(narrowGrid),
          m_ranges(ranges)
    {
    }

    /// Returns the range of the result.
    Range run()
    {
        RangeState state{.reachable = true};
        for (const ir::Variable& variable : m_function.variables)
            state.variables.push_back({anyValueOf(variable.type).meet(Range::of(0))});
        for (int i = 0; i < m_function.parameterCount; ++i)
            state.variables[i].range = m_ranges.parameters[m_index][i];
        runBlock(m_function.body, state);
        return state.reachable || m_result.isEmpty() ? m_result.join(Range::of(0)) : m_result;
    }

private:
    struct LoopExits {
        RangeState breaks;
        RangeState continues;
    };
    struct LoopMemory {
        RangeState head;
        int rounds = 0;
    };

    void runBlock(const ir::Block& block, RangeState& state)
    {
        for (const Stmt& stmt : block)
            runStatement(stmt, state);
    }

    void runStatement(const Stmt& stmt, RangeState& state)
    {
        switch (stmt.kind) {
        case Stmt::Kind::Assign: return state.assign(stmt.target, evaluate(stmt.args[0], state));
        case Stmt::Kind::If: {
            RangeState otherwise = branch(stmt.args[0], state);
            runBlock(stmt.body, state);
            runBlock(stmt.orElse, otherwise);
            return state.join(otherwise);
        }
        case Stmt::Kind::While:
        case Stmt::Kind::For: return runLoop(stmt, state);
        case Stmt::Kind::Break: m_loop->breaks.join(state); break;
        case Stmt::Kind::Continue: m_loop->continues.join(state); break;
        case Stmt::Kind::Return:
            if (!stmt.args.empty())
                m_result = m_result.join(evaluate(stmt.args[0], state).range);
            break;
        case Stmt::Kind::Fail: break;
        default:
            for (const Expr& arg : stmt.args)
                evaluate(arg, state);
            return;
        }
        state.reachable = false;
    }

    /// The state at a loop's head is remembered, so an inner loop does not start afresh in each round of an outer one.
    void runLoop(const Stmt& loop, RangeState& state)
    {
        LoopMemory& memory = m_loops[&loop];
        memory.head.join(state);
        if (memory.head.variables.empty())
            memory.head = state;
        Range visited;
        if (loop.kind == Stmt::Kind::For) {
            const Range start = evaluate(loop.args[0], state).range;
            const Range stop = evaluate(loop.args[1], state).range;
            visited = visitedRange(start, stop, evaluate(loop.args[2], state).range);
        }
        LoopExits exits;
        LoopExits* const outer = std::exchange(m_loop, &exits);
        RangeState round;
        for (;;) {
            exits = {};
            round = memory.head;
            if (loop.kind == Stmt::Kind::While) {
                branch(loop.args[0], round);
            } else {
                round.reachable = round.reachable && !visited.isEmpty();
                round.assign(loop.target, {visited.isEmpty() ? Range::of(0) : visited});
            }
            runBlock(loop.body, round);
            round.join(exits.continues);
            RangeState next = memory.head;
            if (memory.rounds++ == 0)
                next.join(round);
            else
                next.widen(round, m_function);
            if (next == memory.head)
                break;
            memory.head = std::move(next);
        }
        m_loop = outer;
        // What really arrives at the head is often tighter than the widened guess.
        state.join(round);
        if (loop.kind == Stmt::Kind::While)
            assume(loop.args[0], false, state);
        state.join(exits.breaks);
    }

    /// Leaves `state` as it is where the condition holds, and returns it as it is where it does not.
    RangeState branch(const Expr& condition, RangeState& state)
    {
        evaluate(condition, state);
        RangeState otherwise = state;
        assume(condition, true, state);
        assume(condition, false, otherwise);
        return otherwise;
    }

    /// The condition must have been evaluated in a state that covers this one.
    void assume(const Expr& condition, bool holds, RangeState& state)
    {
        const std::vector<Expr>& args = condition.args;
        if (condition.op == Op::Constant) {
            state.reachable = state.reachable && (condition.value.integer != 0) == holds;
        } else if (condition.op == Op::Not) {
            assume(args[0], !holds, state);
        } else if (condition.op == Op::And || condition.op == Op::Or) {
            if ((condition.op == Op::And) == holds) {
                assume(args[0], holds, state);
                assume(args[1], holds, state);
            } else {
                RangeState decidedByLast = state;
                assume(args[1], holds, decidedByLast);
                assume(args[0], holds, state);
                state.join(decidedByLast);
            }
        } else if (condition.op == Op::Cast && isIntegerScalar(args[0].type)) {
            confine(args[0], holds ? withoutEnd(current(args[0], state), Range::of(0)) : Range::of(0), state);
        } else if (ir::isComparison(condition.op) && isIntegerScalar(args[0].type)) {
            assumeComparison(holds ? condition.op : ir::opposite(condition.op), args[0], args[1], state);
        }
    }

    void assumeComparison(Op op, const Expr& left, const Expr& right, RangeState& state)
    {
        const Range a = current(left, state);
        const Range b = current(right, state);
        if (op == Op::NotEqual) {
            confine(left, withoutEnd(a, b), state);
            confine(right, withoutEnd(b, a), state);
            return;
        }
        const Range difference = differenceWhen(op);
        confine(left, {b.low + difference.low, b.high + difference.high}, state);
        confine(right, {a.low - difference.high, a.high - difference.low}, state);
        notePair(Op::Subtract, left, right, difference, state);
    }

    void notePair(Op op, const Expr& left, const Expr& right, const Range& range, RangeState& state) const
    {
        constexpr std::size_t kMostPairs = 32;
        const int first = variableBehind(left);
        const int second = variableBehind(right);
        if (first >= 0 && second >= 0 && state.pairs.size() < kMostPairs)
            state.pairs.push_back({op, first, second, range});
    }

    /// The variable whose value the expression has, or -1.
    [[nodiscard]] int variableBehind(const Expr& expr) const
    {
        if (expr.op == Op::Cast && isIntegerScalar(expr.args[0].type) && !m_ranges.of(expr).wraps)
            return variableBehind(expr.args[0]);
        return expr.op == Op::Variable ? expr.index : -1;
    }

    [[nodiscard]] Range current(const Expr& expr, const RangeState& state) const
    {
        const int variable = variableBehind(expr);
        return variable >= 0 ? state.variables[variable].range : m_ranges.of(expr).range;
    }

    /// Takes it that the expression's value is in `allowed`.
    void confine(const Expr& expr, const Range& allowed, RangeState& state)
    {
        const Range range = current(expr, state).meet(allowed);
        if (range.isEmpty()) {
            state.reachable = false;
        } else if (const int variable = variableBehind(expr); variable >= 0) {
            state.variables[variable].range = range;
        } else if ((expr.op == Op::Add || expr.op == Op::Subtract) && !m_ranges.of(expr).wraps &&
                   range.within({1 - ir::kCounterBound, ir::kCounterBound - 1})) {
            const Range a = current(expr.args[0], state);
            const Range b = current(expr.args[1], state);
            const bool adds = expr.op == Op::Add;
            confine(expr.args[0],
                    adds ? Range{range.low - b.high, range.high - b.low}
                         : Range{range.low + b.low, range.high + b.high},
                    state);
            confine(expr.args[1],
                    adds ? Range{range.low - a.high, range.high - a.low}
                         : Range{a.low - range.high, a.high - range.low},
                    state);
            notePair(expr.op, expr.args[0], expr.args[1], range, state);
        }
    }

    KnownValue evaluate(const Expr& expr, const RangeState& state)
    {
        KnownValue value = compute(expr, state);
        if (!isIntegerScalar(expr.type)) {
            if (!expr.type.isTuple())
                value = {anyValueOf(expr.type)};
            return value;
        }
        const Range limits = Range::of(expr.type.dtype);
        const bool promised = expr.exact && expr.op != Op::ShiftLeft;
        const bool wraps = !value.range.within(limits) && !promised;
        value.range = value.range.meet(limits);
        if (wraps || value.range.isEmpty())
            value = {limits};
        m_ranges.expressions[&expr] = {value.range, wraps};
        return value;
    }

    /// Evaluates an operand that is reached only if the condition has that value.
    KnownValue evaluateWhen(const Expr& condition, bool holds, const Expr& operand, RangeState state)
    {
        assume(condition, holds, state);
        return evaluate(operand, state);
    }

    KnownValue compute(const Expr& expr, const RangeState& state)
    {
        const std::vector<Expr>& args = expr.args;
        switch (expr.op) {
        case Op::Constant:
            return {Range::of(expr.type.dtype == DType::U64 ? WideInt{static_cast<std::uint64_t>(expr.value.integer)}
                                                            : WideInt{expr.value.integer})};
        case Op::Variable: return state.variables[expr.index];
        case Op::Special: return {specialRange(static_cast<ir::Special>(expr.index)), expr.index};
        case Op::And:
        case Op::Or: evaluate(args[0], state); return evaluateWhen(args[0], expr.op == Op::And, args[1], state);
        case Op::Select: {
            evaluate(args[0], state);
            const KnownValue whenTrue = evaluateWhen(args[0], true, args[1], state);
            return whenTrue.join(evaluateWhen(args[0], false, args[2], state));
        }
        default: break;
        }
        std::array<KnownValue, 2> leading;
        Range all;
        for (std::size_t i = 0; i < args.size(); ++i) {
            const KnownValue operand = evaluate(args[i], state);
            all = all.join(operand.range);
            if (i < leading.size())
                leading[i] = operand;
        }
        if (expr.op == Op::MakeTuple)
            return {all};
        if (!isIntegerScalar(expr.type) && !expr.type.isTuple())
            return {};
        return combine(expr, leading[0], leading[1], state);
    }

    KnownValue combine(const Expr& expr, const KnownValue& a, const KnownValue& b, const RangeState& state)
    {
        const Range any = anyValueOf(expr.type);
        switch (expr.op) {
        case Op::Cast: return a.range.isEmpty() || expr.type.isTuple() ? KnownValue{any} : a;
        case Op::TupleItem:
        case Op::TupleAt: return {a.range.meet(any)};
        case Op::Call: return {m_ranges.results[expr.index].meet(any)};
        case Op::Extent: return {extentRange(expr.args[0], expr.index)};
        case Op::Barrier: return {expr.index == static_cast<int>(ir::BarrierKind::Count) ? Range{0, 1024} : any};
        case Op::Library: {
            const bool counts =
                expr.text.starts_with("popc") || expr.text.starts_with("clz") || expr.text.starts_with("ffs");
            return {counts ? Range{0, 64} : any};
        }
        case Op::Add:
        case Op::Subtract: return additive(expr, a, b, state);
        case Op::Multiply: return product(expr, a, b);
        default: return {expr.type.isTuple() ? any : ir::applyToRanges(expr.op, expr.type.dtype, a.range, b.range)};
        }
    }

    /// The axis, if the operands have those origins along one axis, in either order; else -1.
    static int sharedAxis(const KnownValue& a, const KnownValue& b, int firstOrigin, ir::Special second)
    {
        for (int axis = 0; axis < 3; ++axis) {
            const int one = firstOrigin + axis;
            const int other = static_cast<int>(second) + axis;
            if ((a.origin == one && b.origin == other) || (a.origin == other && b.origin == one))
                return axis;
        }
        return -1;
    }

    [[nodiscard]] KnownValue additive(const Expr& expr, const KnownValue& a, const KnownValue& b,
                                      const RangeState& state) const
    {
        Range range = ir::applyToRanges(expr.op, expr.type.dtype, a.range, b.range);
        if (expr.op == Op::Add && sharedAxis(a, b, KnownValue::kBlockStart, ir::Special::ThreadX) >= 0)
            range = range.meet({0, kNarrowLimit - 1});
        if (!state.pairs.empty())
            range = range.meet(state.pairRange(expr.op, variableBehind(expr.args[0]), variableBehind(expr.args[1])));
        return {range};
    }

    [[nodiscard]] KnownValue product(const Expr& expr, const KnownValue& a, const KnownValue& b) const
    {
        const Range range = ir::applyToRanges(expr.op, expr.type.dtype, a.range, b.range);
        const auto timesBlockDim = [&](ir::Special factor) {
            return m_narrowGrid ? sharedAxis(a, b, static_cast<int>(factor), ir::Special::BlockDimX) : -1;
        };
        if (const int axis = timesBlockDim(ir::Special::BlockX); axis >= 0)
            return {range.meet({0, kNarrowLimit - 1}), KnownValue::kBlockStart + axis};
        if (timesBlockDim(ir::Special::GridDimX) >= 0 || isSizeOfNarrowArray(expr))
            return {range.meet({0, kNarrowLimit})};
        const bool square = expr.args[0].op == Op::Variable && expr.args[1].op == Op::Variable &&
                            expr.args[0].index == expr.args[1].index;
        return {square ? range.meet({0, ir::kUnbounded}) : range};
    }

    [[nodiscard]] Range specialRange(ir::Special which) const
    {
        if (which >= ir::Special::Lane)
            return {0, which == ir::Special::Lane ? 31 : 0x7fffffff};
        const int axis = static_cast<int>(which) % 3;
        const bool ofBlock =
            which <= ir::Special::ThreadZ || (which >= ir::Special::BlockDimX && which <= ir::Special::BlockDimZ);
        const std::int64_t mostBlocks = axis > 0 ? 65535 : m_narrowGrid ? kNarrowLimit : 0x7fffffff;
        const WideInt most = !ofBlock ? mostBlocks : axis == 2 ? 64 : 1024;
        return which >= ir::Special::BlockDimX ? Range{1, most} : Range{0, most - 1};
    }

    [[nodiscard]] Range extentRange(const Expr& array, int axis) const
    {
        if (array.op == Op::StaticArray && m_module.arrays[array.index].space != ir::Space::DynamicShared)
            return Range::of(m_module.arrays[array.index].shape[axis]);
        return {0, array.type.wide ? std::int64_t{1} << 56 : kNarrowLimit};
    }

    const ir::Module& m_module;
    const ir::Function& m_function;
    int m_index;
    bool m_narrowGrid;
    ModuleRanges& m_ranges;
    std::unordered_map<const Stmt*, LoopMemory> m_loops;
    LoopExits* m_loop = nullptr;
    Range m_result;
};

struct CallGraph {
    std::vector<std::vector<const Expr*>> calls; ///< By callee.
    std::vector<int> postOrder;
    std::vector<bool> seen;

    explicit CallGraph(const ir::Module& module) : calls(module.functions.size()), seen(module.functions.size())
    {
        for (int index = 0; index < static_cast<int>(module.functions.size()); ++index)
            visit(module, index);
    }

    void visit(const ir::Module& module, int index)
    {
        if (seen[index])
            return;
        seen[index] = true;
        ir::forEachExpr(module.functions[index].body, [&](const Expr& expr) {
            if (expr.op == Op::Call) {
                calls[expr.index].push_back(&expr);
                visit(module, expr.index);
            }
        });
        postOrder.push_back(index);
    }
};

/// A call that has not been analysed yet, as in a recursion, may pass anything.
std::vector<Range> parameterRanges(const ir::Function& function, const std::vector<const Expr*>& calls,
                                   const ModuleRanges& ranges)
{
    std::vector<Range> result;
    for (int i = 0; i < function.parameterCount; ++i) {
        const ir::Type& type = function.variables[i].type;
        Range range = function.isKernel || calls.empty() || !isIntegerScalar(type) ? anyValueOf(type) : Range{};
        for (std::size_t call = 0; call < calls.size() && isIntegerScalar(type); ++call)
            range = range.join(ranges.of(calls[call]->args[i]).range);
        result.push_back(range);
    }
    return result;
}
} // namespace

ExpressionRange ModuleRanges::of(const Expr& expr) const
{
    const auto found = expressions.find(&expr);
    return found == expressions.end() ? ExpressionRange{Range::of(expr.type.dtype), true} : found->second;
}

Range counterRange(const Range& start, const Range& stop, const Range& step)
{
    const Range visited = visitedRange(start, stop, step);
    return start.join(visited).join(visited.isEmpty() ? visited
                                                      : Range{visited.low + step.low, visited.high + step.high});
}

ModuleRanges analyseRanges(const ir::Module& module)
{
    const CallGraph graph(module);
    ModuleRanges ranges;
    ranges.expressions.reserve(1024);
    ranges.parameters.resize(module.functions.size());
    bool narrowGrid = true;
    bool integerResults = false;
    for (const ir::Function& function : module.functions) {
        ranges.results.push_back(anyValueOf(function.result));
        narrowGrid = narrowGrid && (function.narrowGrid || !function.isKernel);
        integerResults = integerResults || isIntegerScalar(function.result);
    }
    // Callers come first, to bound the parameters. A second round lets them learn of the results.
    for (int round = integerResults ? 2 : 1; round > 0; --round) {
        for (auto index = graph.postOrder.rbegin(); index != graph.postOrder.rend(); ++index) {
            const ir::Function& function = module.functions[*index];
            ranges.parameters[*index] = parameterRanges(function, graph.calls[*index], ranges);
            const Range result = FunctionAnalysis(module, *index, narrowGrid || function.narrowGrid, ranges).run();
            ranges.results[*index] = function.external ? anyValueOf(function.result) : result;
        }
    }
    return ranges;
}
} // namespace ks::passes
