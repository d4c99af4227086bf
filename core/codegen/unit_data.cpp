// Constants and static arrays.
#include "core/codegen/unit.h"
#include "core/ir/build.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace ks::codegen {
namespace {
constexpr std::size_t kConstantMemoryBytes = std::size_t{60} * 1024;

/// Element `index` of a constant array of bools, integers, float32 or float64.
ir::Constant readElement(const ir::StaticArray& array, std::size_t index)
{
    const DType dtype = array.element.dtype;
    const int size = sizeOf(dtype);
    std::uint64_t bits = 0;
    std::memcpy(&bits, array.data.data() + index * size, size);
    if (dtype == DType::F32)
        return {.real = std::bit_cast<float>(static_cast<std::uint32_t>(bits))};
    if (dtype == DType::F64)
        return {.real = std::bit_cast<double>(bits)};
    return ir::integer(static_cast<std::int64_t>(bits), dtype).value;
}

/// Whether literals can initialise it.
bool hasPlainElements(const ir::StaticArray& array)
{
    const DType dtype = array.element.dtype;
    if (isNarrowFloat(dtype) || !isReal(dtype) || array.data.empty())
        return false;
    for (std::size_t index = 0; isFloat(dtype) && index < array.data.size() / sizeOf(dtype); ++index) {
        if (!std::isfinite(readElement(array, index).real))
            return false;
    }
    return true;
}
} // namespace

std::optional<Unit::ConstantKey> Unit::constantKey(const ir::Expr& expr)
{
    if (expr.op != ir::Op::Constant || expr.text.empty())
        return std::nullopt;
    const DType dtype = expr.type.dtype;
    if (dtype == DType::Bool)
        return ConstantKey{expr.text, dtype, expr.value.integer};
    if (isInteger(dtype))
        return ConstantKey{expr.text, integerLiteral(expr.value.integer, dtype).dtype, expr.value.integer};
    if ((dtype == DType::F32 || dtype == DType::F64) && std::isfinite(expr.value.real))
        return ConstantKey{expr.text, dtype, std::bit_cast<std::int64_t>(expr.value.real)};
    return std::nullopt; // Device code cannot use other constexpr variables.
}

Code Unit::realConstant(double value, DType dtype)
{
    if (isNarrowFloat(dtype)) {
        scalarType(dtype);
        return converted(realConstant(value, DType::F32), dtype);
    }
    if (std::isfinite(value))
        return realLiteral(value, dtype);
    const Code magnitude = call(
        helper(std::isnan(value) ? "not_a_number" : "infinity") + concat("<", scalarTypeName(dtype), ">"), "", dtype);
    return std::signbit(value) ? prefix("-", magnitude, dtype) : magnitude;
}

Code Unit::unnamedConstant(const ir::Constant& value, DType dtype)
{
    if (dtype == DType::Bool)
        return {value.integer != 0 ? "true" : "false", Precedence::Postfix, dtype, true};
    if (isInteger(dtype))
        return integerLiteral(value.integer, dtype);
    if (isFloat(dtype))
        return realConstant(value.real, dtype);
    const DType part = partType(dtype);
    return call(scalarType(dtype),
                concat(realConstant(value.real, part).text, ", ", realConstant(value.imag, part).text), dtype);
}

Code Unit::constant(const ir::Expr& expr)
{
    Code code = unnamedConstant(expr.value, expr.type.dtype);
    const std::optional<ConstantKey> key = constantKey(expr);
    if (!key)
        return code;
    NamedConstant& named = m_constants.at(*key);
    if (!named.declared)
        m_constantDefinitions +=
            concat("constexpr ", scalarTypeName(code.dtype), " ", named.name, " = ", code.text, ";\n");
    named.declared = true;
    code.text = named.name;
    code.precedence = Precedence::Postfix;
    code.named = true;
    return code;
}

bool Unit::isUntyped(int staticArray) const
{
    const ir::StaticArray& array = module.arrays[staticArray];
    if (array.space == ir::Space::DynamicShared)
        return m_severalDynamicArrays && ownerOf(staticArray) == -1;
    return array.space == ir::Space::Constant && !hasPlainElements(array);
}

ir::Expr Unit::staticExtent(int staticArray, std::size_t axis) const
{
    const ir::StaticArray& array = module.arrays[staticArray];
    ir::Expr extent = ir::integer(array.shape[axis], DType::I32);
    if (axis < array.extentNames.size() && array.space != ir::Space::DynamicShared)
        extent.text = array.extentNames[axis];
    return extent;
}

std::string Unit::initialiser(int staticArray)
{
    const ir::StaticArray& array = module.arrays[staticArray];
    const bool bytes = isUntyped(staticArray);
    const std::size_t count = array.data.size() / (bytes ? 1 : sizeOf(array.element.dtype));
    const std::size_t rowLength =
        bytes || array.shape.size() < 2 ? count : static_cast<std::size_t>(array.shape.back());
    std::string text;
    std::size_t lineStart = 0;
    for (std::size_t index = 0; index < count; ++index) {
        if (index % rowLength == 0 || text.size() - lineStart > 90) {
            text += "\n   ";
            lineStart = text.size();
        }
        const std::string item = bytes ? std::to_string(std::to_integer<int>(array.data[index]))
                                       : unnamedConstant(readElement(array, index), array.element.dtype).text;
        text += concat(" ", item, ",");
    }
    return concat(" = {", text, "\n}");
}

std::string Unit::declareArray(int staticArray, const std::string& name)
{
    const ir::StaticArray& array = module.arrays[staticArray];
    const bool bytes = isUntyped(staticArray);
    const std::string element = bytes ? "unsigned char" : elementType(ir::staticArray(module, staticArray).type);
    if (array.space == ir::Space::DynamicShared && m_severalDynamicArrays)
        return concat(element, "* ", name, " = (", element, "*)dynamic_shared;");

    std::string text = name;
    if (bytes)
        text += concat("[", std::to_string(std::max<std::size_t>(array.data.size(), 1)), "]");
    for (std::size_t axis = 0; !bytes && axis < std::max<std::size_t>(array.shape.size(), 1); ++axis) {
        const bool sized = axis < array.shape.size() && array.shape[axis] > 0;
        text += array.space == ir::Space::DynamicShared
                    ? "[]"
                    : concat("[", sized ? constant(staticExtent(staticArray, axis)).text : "1", "]");
    }
    const int alignment = std::max(array.alignment, bytes ? 16 : 0);
    text =
        concat(alignment > array.element.size() || bytes ? concat("__align__(", std::to_string(alignment), ") ") : "",
               element, " ", text);

    const std::string_view unread = usage.staticArrays[staticArray].read ? "" : "[[maybe_unused]] ";
    switch (array.space) {
    case ir::Space::Shared: return concat(unread, "__shared__ ", text, ";");
    case ir::Space::DynamicShared: return concat("extern __shared__ ", text, ";");
    case ir::Space::Local: return concat(unread, text, ";");
    case ir::Space::Constant: break;
    }
    std::size_t constantBytes = 0;
    for (int index = 0; index <= staticArray; ++index)
        constantBytes += module.arrays[index].data.size();
    return concat(constantBytes <= kConstantMemoryBytes ? "__constant__ " : "__device__ ", text,
                  initialiser(staticArray), ";");
}
} // namespace ks::codegen
