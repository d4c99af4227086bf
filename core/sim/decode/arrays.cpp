#include "core/ir/build.h"
#include "core/sim/decode/influence.h"
#include "core/sim/decode/routine_decoder.h"

#include <algorithm>
#include <utility>

namespace ks::sim {
namespace {
// Places in an array's Value.
constexpr int kRegionAt = 0;
constexpr int kOffsetAt = 1;
constexpr int kExtentsAt = 2;

int strideAt(const ir::Type& array, int axis)
{
    return kExtentsAt + array.rank + axis;
}

Rep bitsRep(DType dtype)
{
    return sizeOf(partType(dtype)) == 8 ? Rep::U64 : Rep::U32;
}

/// Those that programs guard with a plain read of the same element, whose answer may safely be out of date.
bool followsPeek(ir::AtomicOp op)
{
    return op == ir::AtomicOp::CompareExchange || op == ir::AtomicOp::Exchange ||
           (op >= ir::AtomicOp::Max && op <= ir::AtomicOp::NanMin);
}

/// `-k`, `-1 - k` and the like.
bool countsFromTheEnd(const ir::Expr& index)
{
    const bool followsFirst = index.op == ir::Op::Cast || index.op == ir::Op::Subtract;
    return index.op == ir::Op::Negate || index.op == ir::Op::BitNot || ir::constantInteger(index).value_or(0) < 0 ||
           (followsFirst && countsFromTheEnd(index.args[0]));
}

std::int64_t fixedEndOf(const Access& access)
{
    constexpr std::int64_t kLimit = std::int64_t{1} << 31;
    const auto isSmall = [](const Reg& reg) { return reg.known && reg.integer() > -kLimit && reg.integer() < kLimit; };
    if (!access.region.known || !isSmall(access.offset) || access.items > 1 ||
        access.offset.integer() % access.bytes != 0)
        return 0;
    std::int64_t first = access.offset.integer();
    std::int64_t end = first + access.bytes;
    for (const AccessAxis& axis : access.axes) {
        if (!isSmall(axis.extent) || !isSmall(axis.stride) || axis.extent.integer() <= 0 ||
            axis.stride.integer() % access.bytes != 0)
            return 0;
        const std::int64_t reach = (axis.extent.integer() - 1) * axis.stride.integer();
        (reach < 0 ? first : end) += reach;
        if (first < 0 || end >= kLimit)
            return 0;
    }
    return first < 0 ? 0 : end;
}
} // namespace

Value RoutineDecoder::denseArray(Reg region, Reg offset, const Value& extents, int bytes, Layout layout)
{
    const std::size_t rank = extents.size();
    Value view = {region, offset};
    view.insert(view.end(), extents.begin(), extents.end());
    view.resize(kExtentsAt + 2 * rank);
    Reg stride = m_out.integer(bytes);
    for (std::size_t step = 0; step < rank; ++step) {
        const std::size_t axis = layout == Layout::F ? step : rank - 1 - step;
        view[kExtentsAt + rank + axis] = stride;
        if (step + 1 < rank)
            stride = m_out.arith(Arith::Multiply, stride, extents[axis]);
    }
    return view;
}

Value RoutineDecoder::staticArray(int index)
{
    const ir::StaticArray& source = m_module.arrays.at(index);
    const int bytes = source.element.size();
    Value extents;
    for (const std::int64_t extent : source.shape)
        extents.push_back(m_out.integer(extent));
    if (source.space == ir::Space::DynamicShared)
        extents = {m_out.integer(m_owner.launch.sharedBytes / bytes)};
    const int region = bufferRegion(static_cast<int>(m_owner.plan.buffers.size())) + index;
    return denseArray(m_out.constant(Rep::I32, region), m_out.integer(0), extents, bytes, Layout::C);
}

Value RoutineDecoder::array(const ir::Expr& expr, ArrayName* named)
{
    ArrayName unwanted;
    ArrayName& name = named ? *named : unwanted;
    switch (expr.op) {
    case ir::Op::Variable:
        if (const ir::Variable& variable = m_function.variables.at(expr.index); !variable.temporary)
            name.base = variable.name;
        return value(expr);
    case ir::Op::StaticArray: return staticArray(expr.index);
    case ir::Op::Cast: return array(expr.args[0], named);
    case ir::Op::Subarray: return subarray(expr, name);
    case ir::Op::Field: return field(expr, name);
    case ir::Op::Slice:
    case ir::Op::Reinterpret:
    case ir::Op::Transpose: break;
    default: return value(expr);
    }
    Value view = array(expr.args[0], &name);
    if (expr.op != ir::Op::Transpose) {
        if (!name.path.ends_with("[...]"))
            name.path += "[...]";
        return expr.op == ir::Op::Slice ? slice(expr, view) : reinterpret(expr, view);
    }
    name.path += ".T";
    const auto strides = view.begin() + strideAt(expr.type, 0);
    std::reverse(view.begin() + kExtentsAt, strides);
    std::reverse(strides, view.end());
    return view;
}

AccessAxis RoutineDecoder::accessAxis(const ir::Expr& index, Reg extent, Reg stride)
{
    if (index.op == ir::Op::Cast && index.type.is(DType::I64) && index.args[0].type.is(DType::I32))
        return accessAxis(index.args[0], extent, stride);
    const auto usable = [this](Reg reg) { return reg.rep == Rep::I32 ? reg : m_out.convert(reg, Rep::I64); };
    if (index.op != ir::Op::Wrap) {
        const Reg written = scalar(index);
        const auto wrapped = index.op == ir::Op::Variable ? m_wrappedIndices.find(index.index) : m_wrappedIndices.end();
        if (wrapped != m_wrappedIndices.end())
            return {usable(written), wrapped->second.shown, extent, stride, wrapped->second.mayWrapByMistake};
        return {usable(written), written, extent, stride};
    }
    const Value operands = values(index.args);
    return {usable(m_out.arith(Arith::Wrap, operands[0], operands[1])), operands[0], extent, stride,
            !operands[0].known && !countsFromTheEnd(index.args[0])};
}

/// Keeps the index as it was written beside the wrapped one, for the findings of the accesses that use it.
void RoutineDecoder::assignWrappedIndex(int target, const ir::Expr& wrap)
{
    AccessAxis axis = accessAxis(wrap, {}, {});
    if (!axis.shown.known) {
        const Reg kept = m_out.variable(axis.shown.rep);
        m_out.assign({kept}, {axis.shown});
        axis.shown = kept;
    }
    m_wrappedIndices[target] = axis;
    setVariable(target, {axis.index});
}

Value RoutineDecoder::subarray(const ir::Expr& expr, ArrayName& named)
{
    const ir::Type& type = expr.args[0].type;
    Value view = array(expr.args[0], &named);
    const AccessAxis axis = accessAxis(expr.args[1], view[kExtentsAt + expr.index], view[strideAt(type, expr.index)]);
    if (m_options.checking) {
        Access& access = m_owner.kernel.accesses.emplace_back(Access{site(expr.span)});
        access.id = static_cast<int>(m_owner.kernel.accesses.size()) - 1;
        access.name = named;
        access.kind = AccessKind::View;
        access.region = view[kRegionAt];
        access.viewAxis = expr.index;
        for (int other = 0; other < type.rank; ++other)
            access.axes.push_back(other == expr.index ? axis : AccessAxis{.extent = view[kExtentsAt + other]});
        emitAccess(access);
    }
    named.path += "[";
    for (int before = 0; before < expr.index; ++before)
        named.path += ":, ";
    named.path += "#]";
    named.indices.push_back(axis.shown);
    const Reg skipped = m_out.arith(Arith::Multiply, m_out.convert(axis.index, Rep::I64), axis.stride);
    view[kOffsetAt] = m_out.arith(Arith::Add, view[kOffsetAt], skipped);
    view.erase(view.begin() + strideAt(type, expr.index));
    view.erase(view.begin() + kExtentsAt + expr.index);
    return view;
}

Value RoutineDecoder::slice(const ir::Expr& expr, Value view)
{
    Reg& extent = view[kExtentsAt + expr.index];
    Reg& stride = view[strideAt(expr.type, expr.index)];
    const Value operands = {wideInteger(expr.args[1]), wideInteger(expr.args[2]), wideInteger(expr.args[3]), extent};
    Value bounds;
    if (std::all_of(operands.begin(), operands.end(), [](const Reg& operand) { return operand.known; })) {
        HostValues known{.n = {operands[0].integer(), operands[1].integer(), operands[2].integer(), extent.integer()}};
        sliceBounds(known);
        bounds = {m_out.integer(known.whole[0]), m_out.integer(known.whole[1])};
    } else {
        const ir::Type number = ir::Type::scalar(DType::I64);
        bounds = hostCall({.function = sliceBounds}, operands, ir::Type::tuple({number, number}));
    }
    view[kOffsetAt] = m_out.arith(Arith::Add, view[kOffsetAt], m_out.arith(Arith::Multiply, bounds[0], stride));
    extent = bounds[1];
    stride = m_out.arith(Arith::Multiply, stride, operands[2]);
    return view;
}

Value RoutineDecoder::reinterpret(const ir::Expr& expr, const Value& view)
{
    const auto inBytes = [this](const ir::Expr& count, const ir::Type& type) {
        return m_out.arith(Arith::Multiply, wideInteger(count), m_out.integer(elementBytes(m_module, type)));
    };
    const Reg offset = m_out.arith(Arith::Add, view[kOffsetAt], inBytes(expr.args[1], expr.args[0].type));
    const int rank = expr.type.rank;
    Value extents;
    for (int axis = 0; axis < rank; ++axis)
        extents.push_back(wideInteger(expr.args.at(2 + axis)));
    Value result = denseArray(view[kRegionAt], offset, extents, elementBytes(m_module, expr.type), expr.type.layout);
    for (int axis = 0; expr.type.layout == Layout::Any && axis < rank; ++axis)
        result[strideAt(expr.type, axis)] = inBytes(expr.args.at(2 + rank + axis), expr.type);
    return result;
}

Value RoutineDecoder::field(const ir::Expr& expr, ArrayName& named)
{
    const Value record = array(expr.args[0], &named);
    const RecordField& member = m_module.records.at(expr.args[0].type.record).fields.at(expr.index);
    named.path += "." + member.name;
    Value extents;
    for (const std::int64_t extent : member.shape)
        extents.push_back(m_out.integer(extent));
    const Reg offset = m_out.arith(Arith::Add, record[kOffsetAt], m_out.integer(member.offset));
    return denseArray(record[kRegionAt], offset, extents, sizeOf(member.dtype), Layout::C);
}

Value RoutineDecoder::allocation(const ir::Expr& expr)
{
    const bool isNamed = m_target >= 0 && !m_function.variables[m_target].temporary;
    AllocationSite made{site(expr.span, isNamed ? m_function.variables[m_target].name : "a new array")};
    for (const ir::Expr& extent : expr.args)
        made.extents.push_back(wideInteger(extent));
    made.elementBytes = elementBytes(m_module, expr.type);
    made.isRecord = expr.type.dtype == DType::Record;
    const AllocationSite& kept = m_owner.keep(std::move(made));
    const Reg region = m_out.temporary(Rep::I32);
    m_out.emit({.run = opAllocate, .d = region.at, .data = &kept});
    return denseArray(region, m_out.integer(0), kept.extents, kept.elementBytes, Layout::C);
}

Reg RoutineDecoder::arrayProperty(const ir::Expr& expr)
{
    const ir::Type& type = expr.args[0].type;
    const Value view = array(expr.args[0]);
    // Every region starts well aligned, so an offset into it is aligned as the address would be.
    if (expr.op == ir::Op::Address)
        return m_out.convert(m_out.arith(Arith::Add, view.at(kOffsetAt), m_out.integer(std::int64_t{1} << 40)),
                             repOf(DType::U64));
    const Reg result = expr.op == ir::Op::Extent ? view.at(kExtentsAt + expr.index)
                                                 : m_out.arith(Arith::Divide, view.at(strideAt(type, expr.index)),
                                                               m_out.integer(elementBytes(m_module, type)));
    return m_out.convert(result, repOf(expr.type.dtype));
}

Access& RoutineDecoder::startAccess(AccessKind kind, std::span<const ir::Expr> args, const SourceSpan& span, int items)
{
    const ir::Type& type = args[0].type;
    if (type.dtype == DType::Record)
        throw std::logic_error("the IR moves a whole record");
    Access access{site(span)};
    const Value view = array(args[0], &access.name);
    for (int axis = 0; axis < type.rank; ++axis)
        access.axes.push_back(accessAxis(args[1 + axis], view[kExtentsAt + axis], view[strideAt(type, axis)]));
    access.id = static_cast<int>(m_owner.kernel.accesses.size());
    access.line = openedLine(access.span);
    access.kind = kind;
    access.role = kind == AccessKind::Read ? Role::Read : kind == AccessKind::Write ? Role::Write : Role::Atomic;
    access.dtype = type.dtype;
    access.items = items;
    access.bytes = items * sizeOf(type.dtype);
    access.alignment = items > 1 || kind == AccessKind::Atomic || m_owner.mayBeMisaligned ? access.bytes : 1;
    access.region = view[kRegionAt];
    access.offset = view[kOffsetAt];
    access.fixedEnd = fixedEndOf(access);
    return m_owner.kernel.accesses.emplace_back(std::move(access));
}

void RoutineDecoder::emitAccess(const Access& access)
{
    m_out.emit({.run = accessHandler(access, m_out.target()), .data = &access});
}

Value RoutineDecoder::load(const ir::Expr& expr)
{
    const int items = expr.op == ir::Op::LoadVector ? static_cast<int>(expr.type.items.size()) : 1;
    Access& access = startAccess(AccessKind::Read, expr.args, expr.span, items);
    const DType part = partType(access.dtype);
    for (int at = 0; at < access.bytes; at += sizeOf(part))
        access.values.push_back(m_out.temporary(bitsRep(part)));
    access.move = loadMover(sizeOf(part), isSigned(part));
    emitAccess(access);
    if (m_options.checking)
        m_readsSinceBarrier.emplace_back(&access, &expr);
    Value result = access.values;
    if (result.size() == 1)
        m_out.offerResult(access.values[0].at);
    for (Reg& reg : result)
        reg = fromBits(reg, part);
    return result;
}

void RoutineDecoder::store(const ir::Stmt& stmt)
{
    const ir::Expr& source = stmt.args.back();
    const bool converts = isWatchedConversion(source);
    expectSum(stmt);
    const Value computed = value(converts ? source.args[0] : source);
    const Value stored = converts ? Value{castReal(computed[0], source.type.dtype)} : computed;
    const int items = source.type.isTuple() ? static_cast<int>(source.type.items.size()) : 1;
    Access& access = startAccess(AccessKind::Write, stmt.args, stmt.span, items);
    const DType part = partType(access.dtype);
    if (std::ssize(stored) * sizeOf(part) != access.bytes)
        throw std::logic_error("the IR stores a value of another type");
    for (const Reg& reg : stored)
        access.values.push_back(toBits(reg, part));
    access.move = storeMover(sizeOf(part));
    if (converts)
        watchConversion(source, computed[0], stored[0], &access);
    watchSum(source, stored, access.name.base);
    // After an atomic on the same array, the store is no unlock but the reset of a counter.
    if (std::exchange(m_justFenced, false) && stored[0].known &&
        std::ranges::count(m_updatedSinceFence, access.name.base) == 0)
        m_owner.storesAfterFences.push_back(&access);
    emitAccess(access);
}

Value RoutineDecoder::atomic(const ir::Expr& expr)
{
    const Value operands = values(std::span(expr.args).subspan(1 + expr.args[0].type.rank));
    Access& access = startAccess(AccessKind::Atomic, expr.args, expr.span, 1);
    access.atomic = static_cast<ir::AtomicOp>(expr.index);
    access.values = {m_out.temporary(bitsRep(access.dtype))};
    for (const Reg& operand : operands)
        access.values.push_back(toBits(operand, access.dtype));
    access.move = atomicMover(access.dtype);
    emitAccess(access);
    m_owner.kernel.hasAtomics = true;
    if (m_options.checking) {
        access.acquires = heedsResult(m_module, m_function, expr);
        m_updatedSinceFence.push_back(access.name.base);
        std::erase_if(m_readsSinceBarrier, [&](const auto& read) {
            if (!followsPeek(access.atomic) || read.first->name.base != access.name.base)
                return false;
            if (onlyGuards(m_module, m_function, *read.second, expr))
                read.first->role = Role::Peek;
            return true;
        });
    }
    return {fromBits(access.values[0], access.dtype)};
}
} // namespace ks::sim
