#include "core/passes/nest/lift.h"

#include "core/ir/analysis/effects.h"
#include "core/passes/nest/fold.h"

#include <algorithm>
#include <array>

namespace ks::passes::nest {
namespace {
using ir::Special;

constexpr int kMostUnrolledRounds = 16;
/// An open nest's longer loops are left for a team, whose threads then read neighbouring elements.
constexpr int kMostUnrolledOpenRounds = 4;

/// What a kernel's code asks of the threads that run it.
struct Needs {
    bool block = false;  ///< They work together.
    bool others = false; ///< In ways other than through static shared arrays and the block's barrier.
};

void findNeeds(const ir::Module& module, const Block& body, bool called, std::set<int>& seen, Needs& needs)
{
    ir::forEachExpr(body, [&](const Expr& expr) {
        const auto refuse = [&expr](const char* why) { throw Refusal({why, expr.span}); };
        const ir::Space space = expr.op == Op::StaticArray ? module.arrays[expr.index].space : ir::Space::Constant;
        const auto atomic = static_cast<ir::AtomicOp>(expr.index);
        if (expr.op == Op::Print)
            refuse("the kernel prints, and the order of its lines would change");
        if (expr.op == Op::Allocate)
            refuse("the kernel allocates memory");
        if (expr.op == Op::Fence || expr.op == Op::Sleep ||
            (expr.op == Op::Barrier && expr.index == static_cast<int>(ir::BarrierKind::Grid)) ||
            (expr.op == Op::Atomic && (atomic == ir::AtomicOp::CompareExchange || atomic == ir::AtomicOp::Exchange)))
            refuse("threads of different blocks may wait for each other here");
        if (expr.op == Op::Address)
            refuse("the kernel takes an array's address");
        if (expr.op == Op::Call && module.functions[expr.index].external)
            refuse("the kernel calls CUDA C++, which cannot be analysed");
        const bool lanes = expr.op == Op::Shuffle || expr.op == Op::Vote || space == ir::Space::DynamicShared ||
                           (expr.op == Op::Special && expr.index >= static_cast<int>(Special::Lane));
        needs.others = needs.others || lanes;
        needs.block = needs.block || lanes || expr.op == Op::Barrier || space == ir::Space::Shared;
        if (called && (lanes || expr.op == Op::Special || expr.op == Op::Barrier || space != ir::Space::Constant))
            refuse("this function depends on the thread that calls it, and cannot be inlined");
        if (expr.op == Op::Call && seen.insert(expr.index).second)
            findNeeds(module, module.functions[expr.index].body, true, seen, needs);
    });
}

Needs needsOf(const ir::Module& module, const Block& body)
{
    Needs needs;
    std::set<int> seen;
    findNeeds(module, body, false, seen, needs);
    return needs;
}

/// Along one axis of `block`, for a launch that has the same threads in one dimension, and so the same warps.
Expr placeInBlock(const Dim3& block, int axis)
{
    const std::array<std::int64_t, 4> strides{1, block.x, block.x * block.y, block.volume()};
    Expr place = ir::cast(ir::special(Special::ThreadX), DType::U32);
    if (strides[axis + 1] < block.volume())
        place = ir::binary(Op::Remainder, std::move(place), ir::integer(strides[axis + 1], DType::U32));
    return ir::cast(ir::binary(Op::Divide, std::move(place), ir::integer(strides[axis], DType::U32)), DType::I32);
}

/// Replaces the registers by axes and constants. Returns the symbols of a thread's place in its block.
ir::Variables addAxes(Nest& nest)
{
    const Dim3& block = nest.written.block;
    const Dim3& grid = nest.written.grid;
    const std::array extents{block.x, block.y, block.z, grid.x, grid.y, grid.z};
    constexpr std::array kNames{"thread_x", "thread_y", "thread_z", "block_x", "block_y", "block_z"};
    std::map<int, Expr> registers;
    ir::Variables threads;
    Block places;
    for (int i = 0; i < std::ssize(extents); ++i) {
        const bool ofThread = i < static_cast<int>(Special::BlockX);
        registers[static_cast<int>(Special::BlockDimX) + i] = ir::integer(extents[i], DType::I32);
        registers[i] = ir::integer(0, DType::I32);
        if (extents[i] == 1)
            continue;
        const int symbol = nest.addSymbol(kNames[i], {0, extents[i]});
        nest.function.variables[symbol].temporary = !nest.blockwise;
        registers[i] = ir::cast(nest.variable(symbol), DType::I32);
        if (ofThread)
            threads.insert(symbol);
        if (ofThread && nest.blockwise)
            places.push_back(ir::assign(symbol, placeInBlock(block, i)));
        else
            nest.axes.push_back({symbol, {0, extents[i]}});
    }
    const std::function<void(Expr&)> replace = [&](Expr& expr) {
        if (expr.op == Op::Special && registers.contains(expr.index))
            expr = registers.at(expr.index);
        else
            std::ranges::for_each(expr.args, replace);
    };
    ir::forEachStmt(nest.function.body, [&replace](Stmt& stmt) { std::ranges::for_each(stmt.args, replace); });
    nest.function.body.insert(nest.function.body.begin(), places.begin(), places.end());
    return threads;
}

void findWhatKeepsThreadsAlone(Nest& nest)
{
    nest.solitary.reset();
    ir::forEachExpr(nest.function.body, [&nest](const Expr& expr) {
        if (expr.op == Op::Call && ir::hasEffects(nest.module, expr.index))
            nest.solitary = Obstacle{"this call has effects, and cannot be inlined", expr.span};
        if (expr.op == Op::StaticArray && nest.module.arrays[expr.index].space == ir::Space::DynamicShared)
            nest.solitary = Obstacle{"a block has only one dynamic shared array", expr.span};
    });
    nest.onlyExits = !nest.solitary;
    ir::forEachStmt(nest.function.body, [&nest](const Stmt& stmt) {
        if (nest.onlyExits && (stmt.kind == Kind::Return || stmt.kind == Kind::Fail))
            nest.solitary = Obstacle{"a thread may end here, in the middle of its work", stmt.span};
    });
}

void nameAxes(Nest& nest)
{
    std::set<std::string> taken{std::string(kLoopsAxis)};
    for (Axis& axis : nest.axes) {
        const std::string& name = nest.function.variables[axis.variable].name;
        axis.name = name;
        for (int number = 2; !taken.insert(axis.name).second; ++number)
            axis.name = name + std::to_string(number);
    }
}

/// Nothing if the threads of a block turn out to need each other, though `blockwise` is false.
std::optional<Nest> lift(const ir::Module& module, const Call& call, bool blockwise)
{
    Nest nest{.module = module, .written = call, .blockwise = blockwise};
    structure(nest, blockwise);
    const Needs needs = needsOf(nest.module, nest.function.body);
    if (needs.others && !blockwise)
        return std::nullopt;
    flatten(nest);
    const ir::Variables threads = addAxes(nest);
    tidy(nest);
    countWhileLoops(nest);
    tidy(nest);
    if (needs.block && !blockwise && !forwardTiles(nest, threads))
        return std::nullopt;
    return nest;
}
} // namespace

Nest makeNest(const ir::Module& module, const Call& call, bool gather)
{
    if (call.grid.volume() == 0)
        throw Refusal({"the launch has no threads", module.functions[call.function].span});
    std::optional<Nest> lifted = lift(module, call, false);
    Nest nest = lifted ? std::move(*lifted) : lift(module, call, true).value();
    findWhatKeepsThreadsAlone(nest);
    if (gather && !nest.blockwise && !nest.solitary)
        spreadOwnTotals(nest);
    settleAxes(nest, gather);
    if (!nest.blockwise) {
        promoteElements(nest);
        settleAxes(nest, gather);
    }
    unrollShortLoops(nest, kMostUnrolledRounds);
    findWhatKeepsThreadsAlone(nest);
    if (gather)
        gatherAtomics(nest);
    if (nest.axes.empty())
        nest.axes.push_back({nest.addSymbol("point", {0, 1}), {0, 1}});
    nameAxes(nest);
    return nest;
}

void openUp(Nest& nest, bool lifts)
{
    structure(nest, false);
    if (needsOf(nest.module, nest.function.body).block)
        throw Refusal({"the function works with other threads itself", nest.function.span});
    followViews(nest);
    tidy(nest);
    countWhileLoops(nest);
    findWhatKeepsThreadsAlone(nest);
    const auto settle = [&] { lifts ? settleAxes(nest, false) : tidy(nest); };
    settle();
    promoteElements(nest);
    settle();
    unrollShortLoops(nest, kMostUnrolledOpenRounds);
    nameAxes(nest);
}
} // namespace ks::passes::nest
