// A thread's position, barriers and fences, and what the threads of a warp do together.
#include "core/frontend/python/sema/body/emitter.h"
#include "core/frontend/python/sema/intrinsics/intrinsic.h"

#include <bit>

namespace ks::sema {
namespace {
using ir::Op;
using ir::Special;

ir::Expr position(Special first, int axis, DType dtype)
{
    return ir::cast(ir::special(static_cast<Special>(static_cast<int>(first) + axis)), dtype);
}

DType registerType(const Emitter& out)
{
    return out.rules().threadIndexType;
}

Value gridPosition(Emitter& out, const Value& dimensions, bool size)
{
    const std::int64_t count = requireConstant(out, dimensions);
    if (count < 1 || count > 3)
        out.refuseValue(dimensions, "1, 2 or 3");
    const DType dtype = out.rules().gridIndexType;
    Value axes = Value::tuple({});
    for (int axis = 0; axis < count; ++axis) {
        ir::Expr blocks = ir::binary(Op::Multiply, position(size ? Special::GridDimX : Special::BlockX, axis, dtype),
                                     position(Special::BlockDimX, axis, dtype));
        axes.items.add(
            Value::runtime(size ? std::move(blocks)
                                : ir::binary(Op::Add, std::move(blocks), position(Special::ThreadX, axis, dtype))));
    }
    return count == 1 ? std::move(axes.items.edit()[0]) : std::move(axes);
}

void addPositions(IntrinsicTable& table)
{
    static const auto axisNames =
        std::make_shared<const std::vector<std::string>>(std::vector<std::string>{"x", "y", "z"});
    for (const std::string module : {"cuda.", "jit."}) {
        for (const auto& entry : {std::pair("threadIdx", Special::ThreadX), std::pair("blockIdx", Special::BlockX),
                                  std::pair("blockDim", Special::BlockDimX), std::pair("gridDim", Special::GridDimX)}) {
            table.addProperty(module + entry.first, [first = entry.second](Emitter& out, auto&) {
                Value axes{.kind = Value::Kind::Tuple, .text = "dim3", .fieldNames = axisNames};
                for (int axis = 0; axis < 3; ++axis)
                    axes.items.add(Value::runtime(position(first, axis, registerType(out))));
                return axes;
            });
            for (int axis = 0; axis < 3; ++axis)
                table.addProperty(module + entry.first + "." + (*axisNames)[axis],
                                  [first = entry.second, axis](Emitter& out, auto&) {
                                      return Value::runtime(position(first, axis, registerType(out)));
                                  });
        }
        table.addProperty(module + "warpsize",
                          [](Emitter&, auto&) { return Value::of(numberOf(ir::integer(32, DType::I32))); });
        table.add(module, "grid", "ndim", [](Emitter& out, auto& given) { return gridPosition(out, given[0], false); });
        table.add(module, "gridsize", "ndim",
                  [](Emitter& out, auto& given) { return gridPosition(out, given[0], true); });
    }
    const auto lane = [](Emitter& out, std::vector<Value>&) {
        return Value::runtime(position(Special::Lane, 0, registerType(out)));
    };
    table.addProperty("cuda.laneid", lane);
    table.add("jit.", "laneid", "", lane);
    table.add("cuda.", "lanemask_lt", "",
              [](Emitter&, auto&) { return Value::runtime(position(Special::LaneMaskBelow, 0, DType::U32)); });
}

ir::Expr laneMask(Emitter& out, const Value& mask)
{
    return mask.is(Value::Kind::None) ? ir::integer(-1, DType::U32) : ir::cast(out.lowerInteger(mask), DType::U32);
}

template <class Kind>
Value perform(Emitter& out, Op op, Kind kind, std::optional<DType> result, std::vector<ir::Expr> operands = {})
{
    return out.effect(
        ir::node(op, result ? ir::Type::scalar(*result) : ir::Type{}, std::move(operands), static_cast<int>(kind)));
}

void addBarriers(IntrinsicTable& table)
{
    using ir::BarrierKind;
    table.add("", "cuda.syncthreads jit.syncthreads", "",
              [](Emitter& out, auto&) { return perform(out, Op::Barrier, BarrierKind::Block, std::nullopt); });
    table.add("", "cuda.syncwarp jit.syncwarp", "mask=", [](Emitter& out, auto& given) {
        return perform(out, Op::Barrier, BarrierKind::Warp, std::nullopt, ir::operands(laneMask(out, given[0])));
    });
    for (const auto& entry :
         {std::pair("count", BarrierKind::Count), std::pair("and", BarrierKind::And), std::pair("or", BarrierKind::Or)})
        table.add("cuda.syncthreads_", entry.first, "predicate", [kind = entry.second](Emitter& out, auto& given) {
            return perform(out, Op::Barrier, kind, DType::I32, ir::operands(out.lowerAs(given[0], DType::I32)));
        });
    for (const auto& entry :
         {std::pair("threadfence", ir::FenceScope::Device), std::pair("threadfence_block", ir::FenceScope::Block),
          std::pair("threadfence_system", ir::FenceScope::System)})
        table.add("cuda.", entry.first, "",
                  [scope = entry.second](Emitter& out, auto&) { return perform(out, Op::Fence, scope, std::nullopt); });
    table.add("cuda.", "nanosleep", "ns", [](Emitter& out, auto& given) {
        return perform(out, Op::Sleep, 0, std::nullopt, ir::operands(out.lowerAs(given[0], DType::U32)));
    });
}

Value shuffle(Emitter& out, ir::ShuffleKind kind, std::vector<Value>& given)
{
    const bool hasWidth = given.size() > 3 && !given[3].is(Value::Kind::None);
    if (const auto width = hasWidth ? given[3].integer() : std::nullopt;
        width && (*width < 1 || *width > 32 || !std::has_single_bit(static_cast<unsigned>(*width))))
        out.refuseValue(given[3], "a width of 1, 2, 4, 8, 16 or 32");
    const DType dtype = out.dtypeOf(given[1]);
    return perform(out, Op::Shuffle, kind, dtype,
                   ir::operands(laneMask(out, given[0]), out.lower(given[1]),
                                ir::cast(out.lowerInteger(given[2]), DType::I32),
                                ir::cast(hasWidth ? out.lowerInteger(given[3]) : ir::integer(32), DType::I32)));
}

ir::Expr match(Emitter& out, ir::VoteKind kind, std::vector<Value>& given)
{
    const DType own = partType(out.dtypeOf(given[1]));
    const DType dtype = sizeOf(own) >= 4 ? own : isFloat(own) ? DType::F32 : DType::I32;
    return ir::cast(
        *perform(out, Op::Vote, kind, DType::U32, ir::operands(laneMask(out, given[0]), out.lowerAs(given[1], dtype)))
             .expr,
        DType::I32);
}

void addWarp(IntrinsicTable& table)
{
    using ir::ShuffleKind;
    using ir::VoteKind;
    struct Shuffle {
        const char* name;
        ShuffleKind kind;
        std::string numba;
        std::string cupy;
    };
    for (const Shuffle& entry : {Shuffle{"shfl_sync", ShuffleKind::Index, "src_lane", "val_id"},
                                 {"shfl_up_sync", ShuffleKind::Up, "delta", "val_id"},
                                 {"shfl_down_sync", ShuffleKind::Down, "delta", "val_id"},
                                 {"shfl_xor_sync", ShuffleKind::Xor, "lane_mask", "val_id"}}) {
        const auto lower = [kind = entry.kind](Emitter& out, std::vector<Value>& given) {
            return shuffle(out, kind, given);
        };
        table.add("cuda.", entry.name, "mask, value, " + entry.numba, lower);
        table.add("jit.", entry.name, "mask, var, " + entry.cupy + ", width=", lower);
    }
    for (const auto& entry : {std::pair("all_sync", VoteKind::All), std::pair("any_sync", VoteKind::Any),
                              std::pair("eq_sync", VoteKind::Same), std::pair("ballot_sync", VoteKind::Ballot)})
        table.add("cuda.", entry.first, "mask, predicate", [kind = entry.second](Emitter& out, auto& given) {
            const bool ballot = kind == VoteKind::Ballot;
            Value votes = perform(out, Op::Vote, kind, ballot ? DType::U32 : DType::Bool,
                                  ir::operands(laneMask(out, given[0]), out.truth(given[1])));
            return ballot ? Value::runtime(ir::cast(*votes.expr, DType::I32)) : votes;
        });
    table.add("cuda.", "match_any_sync", "mask, value",
              [](Emitter& out, auto& given) { return Value::runtime(match(out, VoteKind::MatchAny, given)); });
    table.add("cuda.", "match_all_sync", "mask, value", [](Emitter& out, auto& given) {
        const ir::Expr lanes = match(out, VoteKind::MatchAll, given);
        return Value::tuple({Value::runtime(lanes), Value::runtime(ir::cast(lanes, DType::Bool))});
    });
    table.add("cuda.", "activemask", "",
              [](Emitter& out, auto&) { return perform(out, Op::Vote, VoteKind::ActiveMask, DType::U32); });
}
} // namespace

void addThreads(IntrinsicTable& table)
{
    addPositions(table);
    addBarriers(table);
    addWarp(table);
}
} // namespace ks::sema
