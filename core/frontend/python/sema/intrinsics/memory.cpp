// Shared, local and constant arrays; atomics; loads and stores with cache hints; random states.
#include "core/base/codes.h"
#include "core/frontend/python/sema/body/arrays.h"
#include "core/frontend/python/sema/body/calls.h"
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/intrinsics/intrinsic.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>

namespace ks::sema {
namespace {
using ir::AtomicOp;

constexpr std::int64_t kMaxStaticShared = std::int64_t{48} << 10;
constexpr std::int64_t kMaxLocal = std::int64_t{512} << 10;

Value declareArray(Emitter& out, ir::Space space, Shape shape, ElementType element, const Value& alignment,
                   const Value& written = {})
{
    ir::StaticArray array{.space = space, .element = std::move(element), .shape = std::move(shape), .span = out.span};
    for (const Value& extent : written.is(Value::Kind::Tuple) ? written.items : std::vector{written})
        array.extentNames.push_back(extent.is(Value::Kind::Number) ? extent.text : "");
    if (!alignment.is(Value::Kind::None)) {
        const std::int64_t bytes = requireConstant(out, alignment);
        if (bytes <= 0 || bytes > 1024 || !std::has_single_bit(static_cast<std::uint64_t>(bytes)))
            out.refuseValue(alignment, "a power of two up to 1024");
        array.alignment = static_cast<int>(bytes);
    }
    double bytes = array.element.size();
    for (const std::int64_t extent : array.shape) {
        if (extent <= 0 && space != ir::Space::DynamicShared)
            out.refuse(codes::kTypeError,
                       fmt::format("the shape {} has an extent that is not positive", formatShape(array.shape)),
                       "use positive extents");
        bytes *= static_cast<double>(extent);
    }
    if (const std::int64_t limit = space == ir::Space::Local ? kMaxLocal : kMaxStaticShared;
        bytes > static_cast<double>(limit))
        out.refuse(codes::kTooLarge, fmt::format("this array takes {:.0f} bytes, and a GPU allows {}", bytes, limit),
                   space == ir::Space::Local
                       ? "make it smaller, or pass a scratch array as an argument"
                       : "make it smaller, or use dynamic shared memory and set its size in the launch");
    if (space != ir::Space::Local || !out.builder.isOnHeap(array.span))
        return Value::runtime(out.builder.addArray(std::move(array)));
    std::vector<ir::Expr> extents;
    for (const std::int64_t extent : array.shape)
        extents.push_back(ir::integer(extent));
    return Value::runtime(allocate(out, array.element, std::move(extents)));
}

Value numbaArray(Emitter& out, std::vector<Value>& given, ir::Space space)
{
    auto shape = host::shapeOf(given[0]);
    if (!shape || shape->empty())
        out.refuseValue(given[0], "a shape that is known while compiling",
                        space == ir::Space::Shared ? "use a module constant, or shape 0 with dynamic shared memory"
                                                   : "use a module constant that is large enough");
    if (space == ir::Space::Shared && *shape == Shape{0})
        space = ir::Space::DynamicShared;
    return declareArray(out, space, std::move(*shape), requireElementType(out, given[1]), given[2], given[0]);
}

Value cupyShared(Emitter& out, std::vector<Value>& given)
{
    const bool dynamic = given[1].is(Value::Kind::None);
    if (given[0].isObject("cub_storage")) {
        const Shape shape = {requireConstant(out, given[1]), *given[0].items[1].integer()};
        return declareArray(out, ir::Space::Shared, shape, *given[0].items[0].elementType(), given[2]);
    }
    return declareArray(out, dynamic ? ir::Space::DynamicShared : ir::Space::Shared,
                        {dynamic ? 0 : requireConstant(out, given[1])}, requireElementType(out, given[0]), given[2],
                        given[1]);
}

bool allowsAtomic(AtomicOp op, DType dtype)
{
    const bool word = isInteger(dtype) && sizeOf(dtype) >= 4;
    const bool real = dtype == DType::F32 || dtype == DType::F64;
    switch (op) {
    case AtomicOp::Add: return word || (isFloat(dtype) && sizeOf(dtype) > 1);
    case AtomicOp::And:
    case AtomicOp::Or:
    case AtomicOp::Xor: return word;
    case AtomicOp::Increment:
    case AtomicOp::Decrement: return word && isUnsigned(dtype);
    case AtomicOp::CompareExchange: return isInteger(dtype) && sizeOf(dtype) >= 2;
    default: return word || real;
    }
}

Value atomic(Emitter& out, AtomicOp op, std::vector<Value>& given)
{
    Place place = locateElement(out, given[0], given[1]);
    const DType dtype = place.array.type.dtype;
    requireWritable(out, place.array);
    if (const ir::StaticArray* declared = declarationOf(out, place.array);
        declared != nullptr && declared->space == ir::Space::Local)
        out.refuse(codes::kTypeError, "atomics do not work on a local array",
                   "it is this thread's own, so update it directly");
    if (!allowsAtomic(op, dtype))
        out.refuseAt(given[0].span, codes::kTypeError,
                     fmt::format("this atomic operation does not work on {}", dtypeName(dtype)),
                     op >= AtomicOp::Increment ? "make the array uint32"
                     : op >= AtomicOp::And     ? "make the array a 32- or 64-bit integer one"
                                               : "make the array's dtype 32 or 64 bits wide");
    place.indices.insert(place.indices.begin(), std::move(place.array));
    for (Value& operand : std::span(given).subspan(2))
        place.indices.push_back(out.lowerAs(std::move(operand), dtype));
    return out.effect(
        ir::node(ir::Op::Atomic, ir::Type::scalar(dtype), std::move(place.indices), static_cast<int>(op)));
}

void addAtomics(IntrinsicTable& table)
{
    struct Names {
        AtomicOp op;
        const char* numba;
        const char* cupy;
    };
    static constexpr Names atomics[] = {{AtomicOp::Add, "add", "add"},
                                        {AtomicOp::Subtract, "sub", "sub"},
                                        {AtomicOp::Max, "max", "max"},
                                        {AtomicOp::Min, "min", "min"},
                                        {AtomicOp::NanMax, "nanmax", ""},
                                        {AtomicOp::NanMin, "nanmin", ""},
                                        {AtomicOp::And, "and_", "and"},
                                        {AtomicOp::Or, "or_", "or"},
                                        {AtomicOp::Xor, "xor", "xor"},
                                        {AtomicOp::Exchange, "exch", "exch"},
                                        {AtomicOp::CompareExchange, "cas", "cas"},
                                        {AtomicOp::Increment, "inc", "inc"},
                                        {AtomicOp::Decrement, "dec", "dec"}};
    for (const Names& names : atomics) {
        const bool compares = names.op == AtomicOp::CompareExchange;
        const auto lower = [op = names.op](Emitter& out, std::vector<Value>& given) { return atomic(out, op, given); };
        table.add("cuda.atomic.", names.numba, compares ? "ary, idx, old, val" : "ary, idx, val", lower);
        table.add("jit.atomic_", names.cupy, compares ? "array, index, value, alt_value" : "array, index, value",
                  lower);
    }
    table.add("cuda.atomic.", "compare_and_swap", "ary, old, val", [](Emitter& out, std::vector<Value>& given) {
        given.insert(given.begin() + 1, Value::ofInteger(0));
        return atomic(out, AtomicOp::CompareExchange, given);
    });
}

void addHintedAccess(IntrinsicTable& table)
{
    for (const std::string_view hint : splitWords("ca cg cs lu cv"))
        table.add("cuda.ld", hint, "array, i", [hint](Emitter& out, auto& given) {
            Value loaded = read(locateElement(out, given[0], given[1]));
            loaded.expr->text = hint;
            return loaded;
        });
    for (const std::string_view hint : splitWords("cg cs wb wt"))
        table.add("cuda.st", hint, "array, i, value", [hint](Emitter& out, auto& given) {
            write(out, locateElement(out, given[0], given[1]), given[2]);
            out.block().back().text = hint;
            return Value::none();
        });
}

void addRandom(IntrinsicTable& table)
{
    for (const std::string_view name :
         splitWords("xoroshiro128p_next xoroshiro128p_jump xoroshiro128p_uniform_float32 xoroshiro128p_uniform_float64 "
                    "xoroshiro128p_normal_float32 xoroshiro128p_normal_float64 init_xoroshiro128p_state"))
        table.add("cuda.random.", name, name.starts_with("init") ? "states, index, seed" : "states, index",
                  [name](Emitter& out, std::vector<Value>& given) {
                      const ir::Type type = out.lowerArray(given[0]).type;
                      if (type.rank != 1 || out.builder.elementOf(type) != randomStateType())
                          out.refuseValue(given[0], "an array of random states",
                                          "set the argument's contents to random states, one for each thread");
                      given[1] = Value::runtime(ir::cast(out.lowerInteger(given[1]), DType::I64));
                      return callSupport(out, std::string(name), std::move(given));
                  });
}
} // namespace

void addMemory(IntrinsicTable& table)
{
    table.add("cuda.", "shared.array", "shape, dtype, alignment=", [](Emitter& out, auto& given) {
        return numbaArray(out, given, ir::Space::Shared);
    });
    table.add("cuda.", "local.array", "shape, dtype, alignment=", [](Emitter& out, auto& given) {
        return numbaArray(out, given, ir::Space::Local);
    });
    table.add("cuda.", "const.array_like", "ndarray", [](Emitter& out, auto& given) {
        if (!given[0].is(Value::Kind::Array))
            out.refuseValue(given[0], "a NumPy array made by the module", "use the argument directly");
        return given[0].array->elements.empty() ? given[0] : Value::runtime(out.lower(given[0]));
    });
    table.add("jit.", "shared_memory", "dtype, size, alignment=", cupyShared);
    addAtomics(table);
    addHintedAccess(table);
    addRandom(table);
}
} // namespace ks::sema
