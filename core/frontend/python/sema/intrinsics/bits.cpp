// Bit counting and Numba's vector types.
#include "core/base/codes.h"
#include "core/frontend/python/sema/body/operators.h"
#include "core/frontend/python/sema/intrinsics/intrinsic.h"

#include <fmt/format.h>

namespace ks::sema {
namespace {
/// libdevice's `name` on the value's own bits, zero-extended.
ir::Expr onBits(const std::string& name, ir::Expr value)
{
    const DType dtype = value.type.dtype;
    return libraryCall(
        sizeOf(dtype) == 8 ? name + "ll" : name,
        ir::operands(sizeOf(dtype) < 4 ? ir::cast(std::move(value), unsignedType(dtype)) : std::move(value)));
}

Value countBits(Emitter& out, const std::string& name, const Value& given)
{
    ir::Expr value = ir::cast(out.lowerInteger(given),
                              isWhole(out.dtypeOf(given)) ? higherRanked(out.dtypeOf(given), DType::I8) : DType::I64);
    const DType dtype = value.type.dtype;
    ir::Expr result = onBits(name, std::move(value));
    if (name == "clz" && sizeOf(dtype) < 4)
        result = ir::binary(ir::Op::Subtract, std::move(result), ir::integer(32 - 8 * sizeOf(dtype), DType::I32));
    const DType reversed = sizeOf(dtype) == 8 ? DType::U64 : DType::U32;
    return Value::runtime(ir::cast(std::move(result), name == "ffs" ? DType::U32 : name == "brev" ? reversed : dtype));
}

/// A vector is a tuple whose items are named x, y, z and w.
void addVectorType(IntrinsicTable& table, const std::string& names, DType dtype, std::size_t count)
{
    std::vector<std::string> axes = {"x", "y", "z", "w"};
    axes.resize(count);
    table.add("cuda.", names, "*parts",
              [dtype, count, fields = std::make_shared<const std::vector<std::string>>(axes)](
                  Emitter& out, std::vector<Value>& given) {
                  Value vector{.kind = Value::Kind::Tuple, .fieldNames = fields};
                  for (const Value& part : given) {
                      for (Value& item : out.tupleItems(part).value_or(std::vector{part}))
                          vector.items.add(explicitCast(out, std::move(item), dtype));
                  }
                  if (vector.items.size() != count)
                      out.refuse(codes::kBadCall,
                                 fmt::format("this vector has {} parts, but is given {}", count, vector.items.size()),
                                 "pass numbers or shorter vectors that add up");
                  return vector;
              });
}
} // namespace

void addBits(IntrinsicTable& table)
{
    for (const char* name : {"popc", "clz", "ffs", "brev"})
        table.add("cuda.", name, "x", [name](Emitter& out, auto& given) { return countBits(out, name, given[0]); });
    table.add("number.", "bit_count", "x", [](Emitter& out, auto& given) {
        ir::Expr number = out.lowerInteger(given[0]);
        const DType dtype = number.type.dtype;
        return countBits(
            out, "popc",
            Value::runtime(isSigned(dtype) ? ir::unary(ir::Op::Abs, std::move(number)) : std::move(number)));
    });
    static constexpr std::pair<DType, const char*> vectors[] = {
        {DType::I8, "char"},   {DType::U8, "uchar"},  {DType::I16, "short"}, {DType::U16, "ushort"},
        {DType::I32, "int"},   {DType::U32, "uint"},  {DType::I64, "long"},  {DType::U64, "ulong"},
        {DType::F32, "float"}, {DType::F64, "double"}};
    for (const auto& [dtype, alias] : vectors) {
        for (std::size_t count = 1; count <= 4; ++count) {
            const std::string longer =
                isInteger(dtype) && sizeOf(dtype) == 8 ? fmt::format(" {}long{}", alias, count) : "";
            addVectorType(table, fmt::format("{}x{} {}{}{}", dtypeName(dtype), count, alias, count, longer), dtype,
                          count);
        }
    }
}
} // namespace ks::sema
