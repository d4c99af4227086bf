#include "core/passes/array/kernel_builder.h"

#include "core/ir/analysis/effects.h"

#include <algorithm>
#include <cstring>
#include <fmt/format.h>

namespace ks::passes::array {
namespace {
Access accessFor(const ArrayLayout& layout, DType dtype, int vector)
{
    // A reduction's results may be wider than the inputs that the vector was chosen for.
    if (vector > 1 && vector * sizeOf(dtype) <= 16 && allowsVectors(layout, vector))
        return Access::Vector;
    return !layout.strides.empty() && layout.strides.back() == 0 ? Access::Repeated : Access::Separate;
}

/// All of the division that Reciprocal describes, but for the shift.
Expr timesReciprocal(const Expr& value, const Expr& multiplier)
{
    if (multiplier.type.is(DType::U32))
        return ir::cast(ir::cast(value, DType::U32), DType::U64) * multiplier;
    Expr high = ir::node(ir::Op::Library, multiplier.type, ir::operands(ir::cast(value, DType::I64) * 4, multiplier));
    high.text = "mul64hi";
    return high;
}

Exprs advanced(Exprs index, std::int64_t by)
{
    if (by != 0)
        index.back() = index.back() + by;
    return index;
}
} // namespace

KernelBuilder::KernelBuilder(ir::Module& module, const Options& options, const KernelStyle& style)
    : m_module(module), m_style(style), m_code(m_function, options.span)
{
    m_function.name = options.name + style.suffix;
    m_function.isKernel = true;
    m_function.maxThreads = style.threads;
    m_function.distinctArrays = true;
    m_function.span = options.span;
}

Expr KernelBuilder::parameter(const std::string& name, ir::Type type, KernelArgument argument)
{
    ++m_function.parameterCount;
    m_arguments.push_back(std::move(argument));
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
        port.access = accessFor(layout, operand.dtype, m_style.vector);
        port.value =
            parameter(operand.name, ir::Type::array(operand.dtype, rank, dense ? Layout::C : Layout::Any, m_style.wide),
                      {.buffer = operand.buffer, .layout = layout});
    }
    return port;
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

Exprs KernelBuilder::unravel(const Unraveller& unraveller, Expr position, const std::string& name)
{
    Exprs result(unraveller.extents.size());
    if (result.empty())
        return result;
    Expr rest = m_code.named(result.size() == 1 ? name : "position", std::move(position));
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
    return result;
}

Expr KernelBuilder::sharedArray(const std::string& name, DType dtype, Shape shape)
{
    m_module.arrays.push_back({.name = name, .element = {dtype}, .shape = std::move(shape), .span = m_function.span});
    return ir::staticArray(m_module, static_cast<int>(m_module.arrays.size()) - 1);
}

Expr KernelBuilder::element(const Port& port, const Exprs& index) const
{
    if (port.role == Role::Scalar)
        return port.value;
    if (port.role == Role::Position) {
        Expr position = port.value;
        for (std::size_t axis = 0; axis < index.size(); ++axis)
            position = std::move(position) + index[axis] * port.strides[axis];
        return position;
    }
    if (port.value.type.rank == port.loopRank)
        return ir::load(port.value, index);
    Expr core = port.value;
    for (const Expr& item : index)
        core = ir::subarray(std::move(core), 0, item);
    return core;
}

Exprs KernelBuilder::read(const Port& port, const Exprs& index, int count)
{
    if (port.role == Role::Scalar)
        return Exprs(count, port.value);
    const std::string name = port.name + (count > 1 && port.access == Access::Vector ? "_items" : "_item");
    if (port.access == Access::Repeated)
        return Exprs(count, m_code.let(name, element(port, index)));
    Exprs items;
    if (port.access == Access::Vector && count > 1) {
        const Expr vector = m_code.let(name, loadVector(port.value, index, count));
        for (int k = 0; k < count; ++k)
            items.push_back(ir::tupleItem(vector, k));
        return items;
    }
    for (int k = 0; k < count; ++k)
        items.push_back(m_code.let(name, element(port, advanced(index, k))));
    return items;
}

void KernelBuilder::write(const Port& port, const Exprs& index, Exprs values)
{
    for (Expr& value : values)
        value = ir::cast(std::move(value), port.value.type.dtype);
    if (port.access == Access::Vector && values.size() > 1) {
        m_code.emit(ir::store(port.value, index, ir::tuple(std::move(values))));
        return;
    }
    for (std::size_t k = 0; k < values.size(); ++k)
        m_code.emit(ir::store(port.value, advanced(index, static_cast<std::int64_t>(k)), std::move(values[k])));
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

void KernelBuilder::apply(int body, const std::vector<Exprs>& inputs, const std::vector<Port>& ports,
                          const Exprs& index)
{
    Exprs results;
    for (std::size_t k = 0; k < inputs.front().size(); ++k) {
        Expr result = call(body, column(inputs, k));
        results.push_back(inputs.front().size() > 2 ? m_code.named("result", std::move(result)) : std::move(result));
    }
    int item = 0;
    for (const Port& port : ports) {
        if (port.role != Role::Output)
            continue;
        Exprs values;
        for (const Expr& result : results)
            values.push_back(result.type.isTuple() ? ir::tupleItem(result, item) : result);
        write(port, index, std::move(values));
        ++item;
    }
}

KernelLaunch KernelBuilder::finish(std::int64_t blocks)
{
    m_function.body = m_code.takeBlock();
    m_module.functions.push_back(std::move(m_function));
    return {static_cast<int>(m_module.functions.size()) - 1, blocks, m_style.threads, std::move(m_arguments)};
}

Exprs column(const std::vector<Exprs>& lists, std::size_t k)
{
    Exprs result;
    for (const Exprs& list : lists)
        result.push_back(list[k]);
    return result;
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
