// `math`, `cmath`, `libdevice` and `cuda.fp16`.
#include "core/frontend/python/sema/body/advice.h"
#include "core/frontend/python/sema/body/calls.h"
#include "core/frontend/python/sema/body/operators.h"
#include "core/frontend/python/sema/intrinsics/intrinsic.h"
#include "core/ir/library.h"

#include <algorithm>
#include <numbers>

namespace ks::sema {
namespace {
/// The type in which a `math` function of these arguments works.
DType mathType(Emitter& out, std::span<const Value> operands)
{
    DType dtype = DType::Bool;
    for (const Value& operand : operands) {
        const DType own = out.dtypeOf(operand);
        if (isComplex(own))
            out.refuseValue(operand, "a real number", "use the function of the same name in cmath");
        dtype = higherRanked(dtype, out.dialect() == Dialect::CupyCuda ? own : numbaFloatType(own));
    }
    const bool allWhole = std::all_of(operands.begin(), operands.end(),
                                      [&out](const Value& operand) { return isWhole(out.dtypeOf(operand)); });
    return allWhole ? DType::F64 : operands.size() > 1 ? higherRanked(dtype, DType::F32) : dtype;
}

Value mathPow(Emitter& out, std::vector<Value>& given)
{
    if (out.dtypeOf(given[1]) != DType::I32)
        return applyFunction(out, "pow", given, mathType(out, given));
    const DType dtype = higherRanked(
        !ranksBelow(DType::I16, out.dtypeOf(given[0])) ? DType::F32 : mathType(out, std::span(given).first(1)),
        DType::F32);
    return Value::runtime(
        realFunction("powi", ir::operands(out.lowerAs(std::move(given[0]), dtype), out.lower(std::move(given[1])))));
}

Value mathLog(Emitter& out, std::vector<Value>& given)
{
    const auto logOf = [&out](const Value& x) {
        std::vector<Value> operand = {x};
        return applyFunction(out, "log", operand, mathType(out, operand));
    };
    return given[1].is(Value::Kind::None) ? logOf(given[0])
                                          : binaryOperator(out, "/", logOf(given[0]), logOf(given[1]));
}

Value scaledBy(Emitter& out, std::vector<Value>& given, double factor)
{
    const DType dtype = mathType(out, given);
    return Value::runtime(
        ir::binary(ir::Op::Multiply, out.lowerAs(std::move(given[0]), dtype), ir::real(factor, dtype)));
}

DType complexTypeFor(Emitter& out, const Value& value)
{
    return promoteTypes(numbaFloatType(out.dtypeOf(value)), DType::C64);
}

Value phaseOf(Emitter& out, const Value& value)
{
    const ir::Expr z = out.share(out.lowerAs(value, complexTypeFor(out, value)));
    return Value::runtime(
        realFunction("atan2", ir::operands(ir::unary(ir::Op::ImagPart, z), ir::unary(ir::Op::RealPart, z))));
}

Value fromPolar(Emitter& out, std::vector<Value>& given)
{
    const DType dtype = higherRanked(mathType(out, given), DType::F32);
    ir::Expr radius = out.lowerAs(std::move(given[0]), dtype);
    ir::Expr angle = out.lowerAs(std::move(given[1]), dtype);
    ir::Expr polar = ir::node(ir::Op::MakeComplex, ir::Type::scalar(promoteTypes(dtype, DType::C64)),
                              ir::operands(std::move(radius), std::move(angle)));
    return Value::runtime(complexFunction("rect", ir::operands(std::move(polar))));
}

void addRealMath(IntrinsicTable& table)
{
    const auto direct = [](std::string_view name) {
        return [name](Emitter& out, std::vector<Value>& given) {
            return applyFunction(out, name, given, mathType(out, given));
        };
    };
    for (const std::string_view name :
         splitWords("sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 expm1 log2 log10 log1p "
                    "sqrt cbrt erf erfc lgamma floor ceil trunc fabs modf frexp"))
        table.add("math.", name, "x", direct(name));
    for (const std::string_view name : splitWords("atan2 hypot copysign fmod remainder nextafter"))
        table.add("math.", name, "x, y", direct(name));
    table.add("math.", "gamma", "x", direct("tgamma"));
    table.add("cuda.", "cbrt", "x", direct("cbrt"));
    table.add("", "cuda.fma math.fma", "a, b, c", [](Emitter& out, auto& given) {
        const DType dtype = mathType(out, given);
        return Value::runtime(ir::node(
            ir::Op::MultiplyAdd, ir::Type::scalar(dtype),
            ir::operands(out.lowerAs(given[0], dtype), out.lowerAs(given[1], dtype), out.lowerAs(given[2], dtype))));
    });
    table.add("math.", "log", "x, base=", mathLog);
    table.add("math.", "pow", "x, y", mathPow);
    table.add("math.", "degrees", "x",
              [](Emitter& out, auto& given) { return scaledBy(out, given, 180 / std::numbers::pi); });
    table.add("math.", "radians", "x",
              [](Emitter& out, auto& given) { return scaledBy(out, given, std::numbers::pi / 180); });
    table.add("math.", "ldexp", "x, i", [](Emitter& out, std::vector<Value>& given) {
        const DType dtype = mathType(out, std::span(given).first(1));
        return Value::runtime(
            realFunction("ldexp", ir::operands(out.lowerAs(given[0], dtype), out.lowerInteger(given[1]))));
    });
    table.add("math.", "gcd", "a, b", [](Emitter& out, auto& given) {
        const DType dtype = lowerRanked(promoteTypes(out.dtypeOf(given[0]), out.dtypeOf(given[1])), DType::U64);
        const auto operand = [&](int i) { return Value::runtime(ir::cast(out.lowerInteger(given[i]), dtype)); };
        return explicitCast(out, callSupport(out, "greatest_common_divisor", {operand(0), operand(1)}), dtype);
    });
    for (const std::string_view name : splitWords("isnan isinf isfinite")) {
        for (const char* module : {"math.", "cmath."})
            table.add(module, name, "x",
                      [name](Emitter& out, auto& given) { return classifyNumber(out, name, std::move(given[0])); });
    }
}

void addComplexMath(IntrinsicTable& table)
{
    for (const std::string_view name :
         splitWords("exp log10 sqrt sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh"))
        table.add("cmath.", name, "z", [name](Emitter& out, auto& given) {
            return applyFunction(out, name, given, complexTypeFor(out, given[0]));
        });
    table.add("cmath.", "log", "z, base=", [](Emitter& out, auto& given) {
        const auto logOf = [&out](std::vector<Value> z) {
            return applyFunction(out, "log", z, complexTypeFor(out, z[0]));
        };
        return given[1].is(Value::Kind::None) ? logOf({given[0]})
                                              : binaryOperator(out, "/", logOf({given[0]}), logOf({given[1]}));
    });
    table.add("", "cmath.phase np.angle cupy.angle", "z",
              [](Emitter& out, auto& given) { return phaseOf(out, given[0]); });
    table.add("cmath.", "rect", "r, phi", fromPolar);
    table.add("cmath.", "polar", "z", [](Emitter& out, auto& given) {
        const Value z = Value::runtime(out.share(out.lowerAs(given[0], complexTypeFor(out, given[0]))));
        return Value::tuple({absoluteValue(out, z), phaseOf(out, z)});
    });
}

void addLibdevice(IntrinsicTable& table)
{
    for (const ir::LibraryFunction& function : ir::libraryFunctions()) {
        static const std::string parameters[] = {"", "x", "x, y", "x, y, z"};
        table.add("libdevice.", function.name, parameters[function.parameters.size()],
                  [&function](Emitter& out, std::vector<Value>& given) {
                      std::vector<ir::Expr> operands;
                      for (std::size_t i = 0; i < given.size(); ++i)
                          operands.push_back(out.lowerAs(std::move(given[i]), function.parameters[i]));
                      return Value::runtime(libraryCall(function.name, std::move(operands)));
                  });
    }
}
} // namespace

Value applyFunction(Emitter& out, std::string_view name, std::vector<Value>& operands, DType dtype)
{
    const Provenance provenance = operands.size() == 1 ? adviseOnOperands(out, {operands.data()}, dtype)
                                                       : adviseOnOperands(out, {operands.data(), &operands[1]}, dtype);
    std::vector<ir::Expr> lowered;
    lowered.reserve(operands.size());
    const bool promoted = dtype == DType::F16 && out.rules().computesAsCpp;
    for (Value& operand : operands)
        lowered.push_back(promoted ? promotedOperand(out, std::move(operand), dtype)
                                   : out.lowerAs(std::move(operand), dtype));
    Value result = Value::runtime(isComplex(dtype) ? complexFunction(std::string(name), std::move(lowered))
                                                   : realFunction(name, std::move(lowered)));
    if (result.isScalar())
        result.provenance = provenance;
    if (result.isScalar() && promoted)
        result.nominal = dtype;
    return result;
}

Value classifyNumber(Emitter& out, std::string_view test, Value value)
{
    const DType dtype = out.dtypeOf(value);
    if (isWhole(dtype))
        return Value::ofBool(test == "isfinite");
    if (isComplex(dtype)) {
        out.share(value);
        const auto part = [&](const char* name) {
            return out.truth(classifyNumber(out, test, attribute(out, value, name)));
        };
        return Value::runtime(logical(test == "isfinite" ? ir::Op::And : ir::Op::Or, part("real"), part("imag")));
    }
    const std::string name = dtype == DType::F64  ? std::string(test) + "d"
                             : test == "isfinite" ? "finitef"
                                                  : std::string(test) + "f";
    return Value::runtime(ir::cast(libraryCall(name, ir::operands(out.lower(std::move(value)))), DType::Bool));
}

void addMath(IntrinsicTable& table)
{
    addRealMath(table);
    addComplexMath(table);
    addLibdevice(table);
}
} // namespace ks::sema
