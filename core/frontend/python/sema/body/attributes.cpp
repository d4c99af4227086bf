#include "core/base/codes.h"
#include "core/frontend/python/sema/body/arrays.h"
#include "core/frontend/python/sema/body/calls.h"
#include "core/frontend/python/sema/body/operators.h"
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/intrinsics/intrinsic.h"

#include "core/frontend/python/sema/body/advice.h"
#include "core/frontend/python/sema/body/array_expressions.h"
#include "core/frontend/python/sema/body/fields.h"
#include <algorithm>
#include <fmt/format.h>

namespace ks::sema {
namespace {
Value countValue(std::int64_t count)
{
    return Value::of(numberOf(ir::integer(count)));
}

Value transposed(ir::Expr array)
{
    if (array.type.rank < 2)
        return Value::runtime(std::move(array));
    ir::Type type = array.type;
    type.layout = type.layout == Layout::C ? Layout::F : type.layout == Layout::F ? Layout::C : Layout::Any;
    return Value::runtime(ir::node(ir::Op::Transpose, std::move(type), ir::operands(std::move(array))));
}

std::optional<Value> arrayAttribute(Emitter& out, ir::Expr array, const std::string& name)
{
    if (array.type.dtype == DType::Record && array.type.rank == 0)
        return fieldOf(out, std::move(array), name);
    const ElementType element = out.builder.elementOf(array.type);
    if (name == "ndim" || name == "itemsize")
        return countValue(name == "ndim" ? array.type.rank : element.size());
    if (name == "dtype")
        return Value::ofType(DeclaredType{.element = element});
    if (name == "T")
        return transposed(std::move(array));
    if (name == "real" || (name == "imag" && isComplex(element.dtype)))
        return isComplex(element.dtype)
                   ? Value::runtime(laneOf(out, std::move(array), partType(element.dtype), name == "imag" ? 1 : 0))
                   : Value::runtime(std::move(array));
    if (name == "flat")
        return Value::object("flat", {Value::runtime(std::move(array))});
    if (name == "ctypes") {
        Value holder = Value::tuple(
            {Value::runtime(ir::node(ir::Op::Address, ir::Type::scalar(DType::U64), ir::operands(std::move(array))))});
        holder.fieldNames = std::make_shared<const std::vector<std::string>>(1, "data");
        return holder;
    }
    if (name == "begin" || name == "end")
        out.refuse(codes::kUnsupported, "Thrust's iterators and algorithms are not supported in a kernel",
                   "write the algorithm as a loop, or sort a row with row.sort()");
    if (name != "size" && name != "shape" && hasField(out, array.type, name))
        return fieldOf(out, std::move(array), name);
    if (name != "size" && name != "nbytes" && name != "shape" && name != "strides")
        return std::nullopt;
    array = out.share(std::move(array));
    if (name == "size" || name == "nbytes")
        return name == "size" ? sizeOfArray(out, array)
                              : binaryOperator(out, "*", sizeOfArray(out, array), countValue(element.size()));
    Value items = Value::tuple({});
    for (int axis = 0; axis < array.type.rank; ++axis)
        items.items.add(name == "shape"
                            ? extentOf(out, array, axis)
                            : binaryOperator(out, "*", Value::runtime(ir::cast(ir::stride(array, axis), DType::I64)),
                                             countValue(element.size())));
    return items;
}

std::optional<Value> scalarAttribute(Emitter& out, const Value& scalar, const std::string& name)
{
    const DType dtype = out.dtypeOf(scalar);
    if (name == "dtype")
        return Value::ofType(dtype);
    if (isComplex(dtype) && (name == "real" || name == "imag"))
        return Value::runtime(ir::unary(name == "real" ? ir::Op::RealPart : ir::Op::ImagPart, out.lower(scalar)));
    if (name == "imag")
        return Value::of(numberOf(ir::integer(0, dtype)));
    return name == "real" || (name == "value" && !isComplex(dtype)) ? std::optional(scalar) : std::nullopt;
}

std::string methodOwner(const Value& base)
{
    if (base.is(Value::Kind::Object))
        return base.text;
    return base.isScalar() ? "number" : base.isRuntimeArray() ? "array" : "";
}
} // namespace

Value onDevice(Emitter& out, Value value, std::string_view spelling)
{
    if (value.is(Value::Kind::Unknown))
        out.refuse(codes::kNotConstant,
                   fmt::format("the value of '{}' is not known without running the file{}{}", spelling,
                               value.text.empty() ? "" : ": ", value.text),
                   fmt::format("pass it as an argument, make it a plain constant, or set it with --define {}=VALUE",
                               spelling));
    // A class or a module passes its doubt on to the members that are read from it.
    if (const Assumption* why = value.is(Value::Kind::Namespace) ? nullptr : out.builder.world().doubtOn(value, true)) {
        out.report(assumptionWarning(out.builder.world(), *why, spelling, value, out.span));
        value.assumed = nullptr;
    }
    const Intrinsic* found = value.is(Value::Kind::Symbol) ? findIntrinsic(value.text) : nullptr;
    return found != nullptr && found->isProperty ? callIntrinsic(out, std::move(value), {}) : value;
}

Value attribute(Emitter& out, Value base, const std::string& name)
{
    if (isFieldPath(base))
        return followPath(out, base, Value::ofText(name));
    if (isArrayExpression(base) && name == "sum")
        return Value::symbol("array.sum", {std::move(base)});
    base = materialised(out, std::move(base));
    if (base.is(Value::Kind::Array))
        base = Value::runtime(out.lower(std::move(base)));
    if (base.fieldNames && !base.is(Value::Kind::Object)) {
        const auto found = std::find(base.fieldNames->begin(), base.fieldNames->end(), name);
        if (found != base.fieldNames->end())
            return subscript(out, base, Value::ofInteger(found - base.fieldNames->begin()));
    }
    if (auto found = base.isRuntimeArray() ? arrayAttribute(out, *base.expr, name)
                     : base.isScalar()     ? scalarAttribute(out, base, name)
                                           : std::nullopt)
        return std::move(*found);
    if (const std::string method = methodOwner(base) + "." + name; findIntrinsic(method) != nullptr)
        return Value::symbol(method, {std::move(base)});
    if (base.is(Value::Kind::Symbol) && base.text.starts_with("jit.cub.") && !base.items.empty())
        return onDevice(out, Value::symbol(base.text + "." + name, base.items.all()), name);
    const bool hostSide = base.is(Value::Kind::Symbol) || base.is(Value::Kind::Namespace);
    Value member = hostSide || base.isConstant() ? host::attribute(base, name) : Value{};
    if (base.is(Value::Kind::Namespace) && !out.builder.world().defines.contains(name))
        assume(member.assumed, out.builder.world().doubtOn(base));
    if (!hostSide && member.is(Value::Kind::Unknown))
        out.refuse(codes::kUnsupported, fmt::format("{} has no attribute '{}' in a kernel", describe(base), name),
                   base.isRuntimeArray()
                       ? "arrays have shape, size, ndim, strides, dtype and T; write the rest as a loop"
                       : "check the spelling; if it is a parameter, check that the argument is an array");
    return onDevice(out, std::move(member), name);
}
} // namespace ks::sema
