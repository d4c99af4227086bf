#include "core/passes/array/kernel_builder.h"

#include "core/ir/analysis/effects.h"

#include <algorithm>
#include <cstring>
#include <fmt/format.h>

namespace ks::passes::array {
namespace {
/// Far more than any card holds, and small enough for the analysis of indices to stay exact.
constexpr std::int64_t kWideLimit = std::int64_t{1} << 44;

/// All of the division that Reciprocal describes, but for the shift.
Expr timesReciprocal(const Expr& value, const Expr& multiplier)
{
    if (multiplier.type.is(DType::U32))
        return ir::cast(ir::cast(value, DType::U32), DType::U64) * multiplier;
    Expr high = ir::node(ir::Op::Library, multiplier.type, ir::operands(ir::cast(value, DType::I64) * 4, multiplier));
    high.text = "mul64hi";
    return high;
}
} // namespace

KernelBuilder::KernelBuilder(const ir::Module& module, const Options& options, const KernelStyle& style)
    : m_module(module), m_style(style), m_code(m_nest.function, options.span)
{
    m_nest.open = true;
    m_nest.function = {
        .name = options.name + style.suffix, .isKernel = true, .distinctArrays = true, .span = options.span};
}

Expr KernelBuilder::parameter(const std::string& name, ir::Type type, KernelArgument argument)
{
    m_nest.parameters.push_back({m_nest.function.parameterCount++, std::move(argument)});
    return m_code.declare(name, std::move(type));
}

Expr KernelBuilder::scalar(const std::string& name, DType dtype, std::int64_t value)
{
    Bytes bytes(static_cast<std::size_t>(sizeOf(dtype)));
    std::memcpy(bytes.data(), &value, bytes.size());
    return parameter(name, ir::Type::scalar(dtype), {.value = std::move(bytes)});
}

Port KernelBuilder::port(const LoopNest& nest, const Operand& operand)
{
    Port port{.name = operand.name, .role = operand.role, .loopRank = nest.rank()};
    for (const std::int64_t stride : operand.strides)
        port.repeats.push_back(stride == 0 && (!m_style.portable || m_style.broadcasts));
    if (operand.role == Role::Scalar) {
        port.value = parameter(operand.name, ir::Type::scalar(operand.dtype),
                               {.buffer = operand.buffer, .value = operand.value});
    } else if (operand.role == Role::Position) {
        for (int axis = 0; axis < nest.rank(); ++axis)
            port.strides.push_back(
                scalar(fmt::format("{}_step{}", operand.name, axis), indexType(), operand.strides[axis]));
        port.value = scalar(operand.name + "_start", indexType(), operand.offset);
    } else {
        const ArrayLayout layout = layoutOf(nest, operand);
        const int rank = static_cast<int>(layout.shape.size());
        const bool required = (rank == 1 && m_style.vector > 1) || std::ranges::count(m_style.dense, operand.name) > 0;
        const bool dense = m_style.portable ? required : isDense(layout, Order::C);
        port.value =
            parameter(operand.name, ir::Type::array(operand.dtype, rank, dense ? Layout::C : Layout::Any, m_style.wide),
                      {.buffer = operand.buffer, .layout = layout});
        nest::Array& array = m_nest.arrays[port.value.index] = {.strides = layout.strides, .ownAxes = nest.rank()};
        for (const std::int64_t extent : layout.shape)
            array.extents.push_back({.constant = extent});
        array.vector = std::min(m_style.vector, kWidestAccess / sizeOf(operand.dtype));
        while (array.vector > 1 && !allowsVectors(layout, array.vector))
            array.vector /= 2;
    }
    return port;
}

std::vector<Port> KernelBuilder::ports(const LoopNest& nest)
{
    std::vector<Port> all;
    all.reserve(nest.operands.size());
    for (const Operand& operand : nest.operands)
        all.push_back(port(nest, operand));
    return all;
}

Unraveller KernelBuilder::unraveller(const Port& port, int first, int last)
{
    Unraveller result;
    for (int axis = first; axis < last; ++axis)
        result.extents.push_back(ir::extent(port.value, axis));
    return result;
}

Unraveller KernelBuilder::fastUnraveller(const Port& port, const Shape& shape, int first, int last)
{
    Unraveller result = unraveller(port, first, last);
    for (int axis = first + 1; axis < last && !m_style.portable; ++axis) {
        const Reciprocal reciprocal = reciprocalOf(std::max<std::int64_t>(shape[axis], 1), m_style.wide);
        result.multipliers.push_back(
            scalar(fmt::format("reciprocal{}", axis), m_style.wide ? DType::I64 : DType::U32, reciprocal.multiplier));
        result.shifts.push_back(scalar(fmt::format("shift{}", axis), DType::U32, reciprocal.shift));
    }
    return result;
}

Expr KernelBuilder::product(const Exprs& factors) const
{
    Expr result = index(1);
    for (const Expr& factor : factors)
        result = std::move(result) * factor;
    return result;
}

Exprs KernelBuilder::unravel(const Unraveller& unraveller, Expr position, const std::string& name,
                             std::int64_t multiple)
{
    Exprs result(unraveller.extents.size());
    if (result.size() <= 1)
        return Exprs(result.size(), position);
    Expr rest = m_code.named("position", ir::cast(std::move(position), indexType()));
    for (std::size_t axis = result.size() - 1; axis > 0; --axis) {
        Expr divided = rest / unraveller.extents[axis];
        if (!unraveller.multipliers.empty()) {
            Expr scaled = timesReciprocal(rest, unraveller.multipliers[axis - 1]);
            Expr shift = ir::cast(unraveller.shifts[axis - 1], scaled.type.dtype);
            divided = ir::binary(ir::Op::ShiftRight, std::move(scaled), std::move(shift));
            divided.exact = true;
        }
        Expr outer = m_code.let(axis == 1 ? name + "0" : "outer", ir::cast(std::move(divided), indexType()));
        result[axis] = m_code.let(name + std::to_string(axis), rest - outer * unraveller.extents[axis]);
        rest = std::move(outer);
    }
    result[0] = std::move(rest);
    for (const Expr& index : result) {
        const std::int64_t step = &index == &result.back() ? multiple : 1;
        m_nest.symbols.define(index.index, symbolFor({.least = 0, .most = limit() - step, .multiple = step}));
    }
    return result;
}

Expr KernelBuilder::element(const Port& port, Exprs index) const
{
    if (port.role == Role::Scalar)
        return port.value;
    if (port.role == Role::Position) {
        Expr position = port.value;
        for (std::size_t axis = 0; axis < index.size(); ++axis)
            position = std::move(position) + index[axis] * port.strides[axis];
        return position;
    }
    for (std::size_t axis = 0; axis < index.size(); ++axis)
        index[axis] = port.repeats[axis] ? this->index(0) : index[axis];
    if (port.value.type.rank == port.loopRank)
        return ir::load(port.value, index);
    Expr core = port.value;
    for (const Expr& item : index)
        core = ir::subarray(std::move(core), 0, item);
    return core;
}

Exprs KernelBuilder::inputs(const std::vector<Port>& ports, const Exprs& index) const
{
    Exprs elements;
    for (const Port& port : ports) {
        if (port.role != Role::Output)
            elements.push_back(element(port, index));
    }
    return elements;
}

void KernelBuilder::write(const Port& port, Exprs index, Expr value)
{
    m_code.emit(ir::store(port.value, std::move(index), ir::cast(std::move(value), port.value.type.dtype)));
}

Expr KernelBuilder::call(int function, Exprs arguments)
{
    const ir::Function& callee = m_module.functions[function];
    for (std::size_t k = 0; k < arguments.size(); ++k) {
        const ir::Type& wanted = callee.variables[k].type;
        if (wanted.isScalar())
            arguments[k] = ir::cast(std::move(arguments[k]), wanted.dtype);
        else if (arguments[k].type != wanted)
            arguments[k] = ir::node(ir::Op::Cast, wanted, ir::operands(std::move(arguments[k])));
    }
    Expr result = ir::node(ir::Op::Call, callee.result, std::move(arguments), function);
    if (callee.result.isVoid() || (callee.result.isScalar() && !ir::hasEffects(m_module, function)))
        return result;
    return m_code.let("result", std::move(result));
}

void KernelBuilder::apply(int body, Exprs inputs, const std::vector<Port>& ports, const Exprs& index)
{
    const Expr result = m_code.named("result", call(body, std::move(inputs)));
    int item = 0;
    for (const Port& port : ports) {
        if (port.role == Role::Output)
            write(port, index, result.type.isTuple() ? ir::tupleItem(result, item++) : result);
    }
}

std::int64_t KernelBuilder::limit() const
{
    return m_style.wide ? kWideLimit : kNarrowLimit;
}

nest::Symbol KernelBuilder::symbolFor(const Bounds& bounds) const
{
    const std::int64_t most = bounds.most > 0 ? bounds.most : limit();
    return {{static_cast<double>(bounds.least), static_cast<double>(most)}, indexType(), bounds.multiple};
}

Affine KernelBuilder::size(const std::string& name, Expr value, const Bounds& bounds)
{
    if (value.op == ir::Op::Constant)
        return {.constant = value.value.integer};
    nest::Symbol symbol = symbolFor(bounds);
    symbol.usual = bounds.usual;
    return m_nest.addSize(name, std::move(value), symbol);
}

Expr KernelBuilder::axis(const std::string& name, const Affine& length)
{
    const nest::Rounds points = m_nest.symbols.upTo(0, length);
    m_nest.axes.push_back({m_nest.addSymbol(name, points), points, name, true});
    return m_nest.variable(m_nest.axes.back().variable);
}

Exprs KernelBuilder::items(const Unraveller& extents, std::int64_t count, int across)
{
    Expr all = product(extents.extents);
    const Expr item = axis(kItemAxis, size("count", across > 1 ? std::move(all) / index(across) : std::move(all),
                                           {.usual = count / across, .most = limit() / across}));
    Exprs place = unravel(extents, item * across, "i", across);
    if (across > 1)
        place.back() = place.back() + axis(kAcrossAxis, {.constant = across});
    return place;
}

Expr KernelBuilder::own(const std::string& name, Expr value, const Bounds& bounds)
{
    Expr variable = m_code.let(name, ir::cast(std::move(value), indexType()));
    nest::Symbol symbol = symbolFor(bounds);
    symbol.usual = bounds.usual;
    m_nest.symbols.define(variable.index, symbol);
    return variable;
}

void KernelBuilder::beginBody()
{
    m_nest.head = m_code.takeBlock();
}

nest::Nest KernelBuilder::takeNest()
{
    m_nest.function.body = m_code.takeBlock();
    m_nest.module = m_module;
    m_nest.written.function = static_cast<int>(m_module.functions.size());
    m_nest.module.functions.push_back(m_nest.function);
    return std::move(m_nest);
}

Exprs KernelBuilder::beginPlain(const Unraveller& extents, int threads)
{
    m_nest.function.maxThreads = threads;
    const Expr item =
        m_code.let(kItemAxis, ir::cast(ir::special(ir::Special::BlockX), indexType()) * threads + threadIndex());
    m_code.when(atMost(product(extents.extents), item), [&] { m_code.emit(ir::statement(ir::Stmt::Kind::Return)); });
    return unravel(extents, item);
}

KernelLaunch KernelBuilder::finishPlain(ir::Module& module, std::int64_t count)
{
    const int threads = m_nest.function.maxThreads;
    KernelLaunch launch{static_cast<int>(module.functions.size()), divideUp(count, threads), threads};
    for (nest::Parameter& each : m_nest.parameters)
        launch.arguments.push_back(std::move(each.argument));
    m_nest.function.body = m_code.takeBlock();
    module.functions.push_back(std::move(m_nest.function));
    return launch;
}

Lowered loweredOf(const nest::Scheduled& scheduled)
{
    Lowered lowered;
    for (const nest::Call& call : scheduled.calls)
        lowered.launches.push_back({call.function, call.grid.x, static_cast<int>(call.block.x), call.arguments});
    for (const auto& [dtype, count] : scheduled.scratch)
        lowered.scratch.push_back({dtype, count});
    return lowered;
}

Lowered applyTo(ir::Module& module, nest::Nest nest, const Schedule& schedule)
{
    nest::Scheduled scheduled = nest::apply(std::move(nest), schedule, 0);
    module = std::move(scheduled.module);
    return loweredOf(scheduled);
}

std::string describeAccess(const LoopNest& nest, int vector)
{
    return vector == 1 ? "one element"
                       : fmt::format("{} bytes ({} elements)", 16 / widestVector(nest) * vector, vector);
}

LoopNest portableNest(const LoopNest& nest, int rank)
{
    LoopNest result{Shape(rank, 1), nest.operands};
    result.shape.back() = 16;
    for (Operand& operand : result.operands) {
        operand.strides = denseLayout(result.shape, Order::C).strides;
        operand.offset = 0;
    }
    return result;
}
} // namespace ks::passes::array
