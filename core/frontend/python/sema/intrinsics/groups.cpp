// Cooperative groups, and CuPy's CUB reductions.
#include "core/base/codes.h"
#include "core/frontend/python/sema/body/arrays.h"
#include "core/frontend/python/sema/body/calls.h"
#include "core/frontend/python/sema/body/operators.h"
#include "core/frontend/python/sema/intrinsics/intrinsic.h"
#include "core/frontend/python/sema/support_library.h"

namespace ks::sema {
namespace {
using ir::Op;
using ir::Special;

ir::Expr groupRegister(Special first, int axis, DType dtype)
{
    return ir::cast(ir::special(static_cast<Special>(static_cast<int>(first) + axis)), dtype);
}

ir::Expr volumeOf(Special extents, DType dtype)
{
    return ir::binary(Op::Multiply,
                      ir::binary(Op::Multiply, groupRegister(extents, 0, dtype), groupRegister(extents, 1, dtype)),
                      groupRegister(extents, 2, dtype));
}

ir::Expr rankIn(Special index, Special extents, DType dtype)
{
    ir::Expr rank = groupRegister(index, 2, dtype);
    for (int axis = 1; axis >= 0; --axis)
        rank = ir::binary(Op::Add, ir::binary(Op::Multiply, std::move(rank), groupRegister(extents, axis, dtype)),
                          groupRegister(index, axis, dtype));
    return rank;
}

bool isGrid(Emitter& out, const Value& group)
{
    if (!group.isObject("grid_group") && !group.isObject("block_group"))
        out.refuseValue(group, "a cooperative group", "pass cg.this_grid() or cg.this_thread_block()");
    return group.isObject("grid_group");
}

Value synchronise(Emitter& out, std::vector<Value>& given)
{
    return out.effect(ir::node(
        Op::Barrier, {}, {}, static_cast<int>(isGrid(out, given[0]) ? ir::BarrierKind::Grid : ir::BarrierKind::Block)));
}

Value threadRank(Emitter& out, std::vector<Value>& given)
{
    if (!isGrid(out, given[0]))
        return Value::runtime(rankIn(Special::ThreadX, Special::BlockDimX, DType::U32));
    return Value::runtime(ir::binary(Op::Add,
                                     ir::binary(Op::Multiply, rankIn(Special::BlockX, Special::GridDimX, DType::U64),
                                                volumeOf(Special::BlockDimX, DType::U64)),
                                     rankIn(Special::ThreadX, Special::BlockDimX, DType::U64)));
}

Value threadCount(Emitter& out, std::vector<Value>& given)
{
    return Value::runtime(isGrid(out, given[0]) ? ir::binary(Op::Multiply, volumeOf(Special::GridDimX, DType::U64),
                                                             volumeOf(Special::BlockDimX, DType::U64))
                                                : volumeOf(Special::BlockDimX, DType::U32));
}

/// The elements from `array[index]` to the array's end, as a 1-D array.
Value elementsFrom(Emitter& out, const Value& value, const Value& index)
{
    const Place place = locateElement(out, value, index);
    const ir::Expr array = named(out, place.array);
    if (array.type.layout != Layout::C)
        out.refuseValue(value, "a contiguous row-major array", "copy its elements in a loop");
    ir::Expr offset = ir::integer(0);
    for (int axis = 0; axis < array.type.rank; ++axis)
        offset = ir::binary(Op::Add, ir::binary(Op::Multiply, std::move(offset), out.lower(extentOf(out, array, axis))),
                            ir::cast(place.indices[axis], DType::I64));
    offset = out.temporary(std::move(offset), "offset");
    ir::Type type = array.type;
    type.rank = 1;
    return Value::runtime(
        ir::node(Op::Reinterpret, std::move(type),
                 ir::operands(array, offset, ir::binary(Op::Subtract, out.lower(sizeOfArray(out, array)), offset))));
}

Value copyAsync(Emitter& out, std::vector<Value>& given)
{
    Value target = elementsFrom(out, given[1], given[2]);
    Value source = elementsFrom(out, given[3], given[4]);
    const DType dtype = target.expr->type.dtype;
    if (source.expr->type.dtype != dtype)
        out.refuseValue(given[3], "an array of the destination's dtype", "give both the same dtype");
    ir::Expr count =
        ir::binary(Op::Divide, ir::cast(out.lowerInteger(given[5]), DType::I64), ir::integer(sizeOf(dtype)));
    return callSupport(out, "copy_together",
                       {threadRank(out, given), threadCount(out, given), std::move(target), std::move(source),
                        Value::runtime(std::move(count))});
}

void addCooperativeGroups(IntrinsicTable& table)
{
    table.add("", "cuda.cg.this_grid jit.cg.this_grid", "",
              [](Emitter&, auto&) { return Value::object("grid_group"); });
    table.add("jit.cg.", "this_thread_block", "", [](Emitter&, auto&) { return Value::object("block_group"); });
    table.add("", "grid_group.sync block_group.sync jit.cg.sync jit.cg.wait", "group", synchronise);
    table.add("jit.cg.", "wait_prior", "group, step", synchronise);
    table.add("jit.cg.", "memcpy_async", "group, dst, dst_idx, src, src_idx, size, aligned_size=", copyAsync);
    for (const char* owner : {"grid_group.", "block_group."}) {
        table.add(owner, "thread_rank", "group", threadRank);
        table.add(owner, "size num_threads", "group", threadCount);
    }
    table.add("grid_group.", "is_valid", "group", [](Emitter&, auto&) { return Value::ofBool(true); });
    table.add("grid_group.", "block_rank", "group",
              [](Emitter&, auto&) { return Value::runtime(rankIn(Special::BlockX, Special::GridDimX, DType::U64)); });
    table.add("grid_group.", "num_blocks", "group",
              [](Emitter&, auto&) { return Value::runtime(volumeOf(Special::GridDimX, DType::U64)); });
    for (const auto& entry : {std::pair("grid_group.block_index block_group.group_index", "blockIdx"),
                              std::pair("grid_group.dim_blocks grid_group.group_dim", "gridDim"),
                              std::pair("block_group.thread_index", "threadIdx"),
                              std::pair("block_group.dim_threads block_group.group_dim", "blockDim")})
        table.add("", entry.first, "group", [name = std::string(entry.second)](Emitter& out, auto&) {
            return callIntrinsic(out, Value::symbol(std::string(out.rules().prefix) + name), {});
        });
}

/// The element type and the number of threads in `WarpReduce[T]` or `BlockReduce[T, n]`.
std::vector<Value> reducerParameters(Emitter& out, const Value& parameters, bool block)
{
    std::vector<Value> items = parameters.is(Value::Kind::Tuple) ? parameters.items.all() : std::vector{parameters};
    if (items.size() != (block ? 2U : 1U))
        out.refuse(codes::kBadCall, "this reducer has the wrong number of parameters",
                   "write WarpReduce[dtype] or BlockReduce[dtype, threads]");
    const std::int64_t threads = block ? requireConstant(out, items[1]) : 32;
    if (threads < 1 || threads > 1024)
        out.refuseValue(items[1], "a block size from 1 to 1024");
    return {Value::ofType(requireElementType(out, items[0]).dtype), Value::ofInteger(threads)};
}

/// The reducer's items are its element type, its threads and, for a block, its storage.
Value reduce(Emitter& out, const Value& reducer, const Value& operand, const std::string& operation)
{
    Value value = Value::runtime(out.lowerAs(operand, reducer.items[0].elementType()->dtype));
    World& world = out.builder.world();
    (void)supportFunction(world, operation);
    Value combine = world.support->globals->names.at(operation);
    Value threads = explicitCast(out, reducer.items[1], DType::I64);
    if (reducer.items.size() == 2)
        return callSupport(out, "warp_reduce", {std::move(value), std::move(combine), std::move(threads)});
    return callSupport(out, "block_reduce",
                       {reducer.items[2], std::move(value), std::move(combine), std::move(threads)});
}

void addCub(IntrinsicTable& table)
{
    for (const bool block : {false, true}) {
        const std::string name = block ? "jit.cub.BlockReduce" : "jit.cub.WarpReduce";
        table.addProperty(name + ".TempStorage", [block](Emitter& out, std::vector<Value>& given) {
            std::vector<Value> items = reducerParameters(out, given.empty() ? Value::tuple({}) : given[0], block);
            items[1] = Value::ofInteger((*items[1].integer() + 31) / 32);
            return Value::object("cub_storage", std::move(items));
        });
        table.add("", name, "parameters, temp_storage", [block](Emitter& out, std::vector<Value>& given) {
            std::vector<Value> items = reducerParameters(out, given[0], block);
            if (block)
                items.push_back(Value::runtime(out.lowerArray(given[1])));
            return Value::object("cub_reducer", std::move(items));
        });
    }
    for (const auto& entry : {std::pair("Sum", "cub_sum"), std::pair("Max", "cub_max"), std::pair("Min", "cub_min")})
        table.add("jit.cub.", entry.first, "", [name = entry.second](Emitter&, auto&) { return Value::object(name); });
    table.add("cub_reducer.", "Sum", "reducer, input",
              [](Emitter& out, auto& given) { return reduce(out, given[0], given[1], "cub_sum"); });
    table.add("cub_reducer.", "Reduce", "reducer, input, reduction_op", [](Emitter& out, std::vector<Value>& given) {
        const Value& operation = given[2];
        if (!operation.isObject("cub_sum") && !operation.isObject("cub_max") && !operation.isObject("cub_min"))
            out.refuseValue(operation, "cub.Sum(), cub.Max() or cub.Min()");
        return reduce(out, given[0], given[1], operation.text);
    });
}
} // namespace

void addGroups(IntrinsicTable& table)
{
    addCooperativeGroups(table);
    addCub(table);
}
} // namespace ks::sema
