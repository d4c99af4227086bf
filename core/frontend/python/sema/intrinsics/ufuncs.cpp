// NumPy's and CuPy's ufuncs: on scalars, or element by element into an output array.
#include "core/base/codes.h"
#include "core/frontend/python/sema/body/array_expressions.h"
#include "core/frontend/python/sema/body/arrays.h"
#include "core/frontend/python/sema/body/calls.h"
#include "core/frontend/python/sema/body/operators.h"
#include "core/frontend/python/sema/intrinsics/intrinsic.h"

#include <algorithm>
#include <numbers>

namespace ks::sema {
namespace {
void addUfunc(IntrinsicTable& table, std::string_view names, int inputs, const Intrinsic::Lowering& scalar)
{
    const auto lower = [scalar, path = "np." + std::string(splitWords(names)[0])](Emitter& out,
                                                                                  std::vector<Value>& given) {
        Value target = std::move(given.back());
        given.pop_back();
        if (!target.is(Value::Kind::None)) {
            mapInto(out, out.lowerArray(target), std::move(given),
                    [&](std::vector<Value> items) { return scalar(out, items); });
            return target;
        }
        return std::ranges::any_of(given, isArrayOperand) ? arrayExpression(path, std::move(given))
                                                          : scalar(out, given);
    };
    for (const char* module : {"np.", "cupy."})
        table.add(module, names, inputs == 1 ? "x, out=" : inputs == 2 ? "x1, x2, out=" : "x1, x2, x3, out=", lower);
}

DType commonUfuncType(Emitter& out, const std::vector<Value>& given)
{
    OperandType common = out.operandType(given[0]);
    for (const Value& operand : std::span(given).subspan(1))
        common = {choiceType(out.dialect(), common, out.operandType(operand))};
    return common.dtype;
}

DType realUfuncType(Emitter& out, const std::vector<Value>& given)
{
    const DType dtype = ufuncFloatType(out.dialect(), commonUfuncType(out, given));
    if (isComplex(dtype))
        out.refuse(codes::kTypeError, "this function does not take complex numbers",
                   "pass its .real part or its abs()");
    return dtype;
}

/// NumPy keeps the operands' common type where Numba's operators would widen it.
Value ufuncOperator(Emitter& out, std::string_view op, std::vector<Value>& given)
{
    if (out.rules().numpyOperators)
        return binaryOperator(out, op, std::move(given[0]), std::move(given[1]));
    const DType common = commonUfuncType(out, given);
    const DType dtype = op == "/" && isWhole(common) ? DType::F64 : common;
    return explicitCast(
        out, binaryOperator(out, op, explicitCast(out, given[0], dtype), explicitCast(out, given[1], dtype)), dtype);
}

Value typedConstant(double value, DType dtype)
{
    return Value::of(numberOf(ir::real(value, dtype)));
}

Value signOf(Emitter& out, std::vector<Value>& given)
{
    const DType dtype = higherRanked(partType(out.dtypeOf(given[0])), DType::I8);
    const ir::Expr x = out.share(out.lowerAs(std::move(given[0]), dtype));
    const ir::Expr zero = ir::integer(0, dtype);
    return Value::runtime(ir::select(ir::binary(ir::Op::Greater, x, zero), ir::integer(1, dtype),
                                     ir::select(ir::binary(ir::Op::Less, x, zero), ir::integer(-1, dtype), x)));
}

Value truncatedRemainder(Emitter& out, std::vector<Value>& given)
{
    const DType dtype = higherRanked(commonUfuncType(out, given), DType::I8);
    if (!isWhole(dtype))
        return applyFunction(out, "fmod", given, realUfuncType(out, given));
    const ir::Expr a = out.share(out.lowerAs(std::move(given[0]), dtype));
    const ir::Expr b = out.share(out.lowerAs(std::move(given[1]), dtype));
    ir::Expr trivial = ir::binary(ir::Op::Equal, b, ir::integer(0, dtype));
    if (isSigned(dtype))
        trivial = logical(ir::Op::Or, std::move(trivial), ir::binary(ir::Op::Equal, b, ir::integer(-1, dtype)));
    return Value::runtime(ir::select(std::move(trivial), ir::integer(0, dtype), ir::binary(ir::Op::Remainder, a, b)));
}

void addFloatUfuncs(IntrinsicTable& table)
{
    using Renamed = std::pair<std::string_view, std::string_view>;
    static constexpr Renamed analytic[] = {{"sin", "sin"},
                                           {"cos", "cos"},
                                           {"tan", "tan"},
                                           {"arcsin asin", "asin"},
                                           {"arccos acos", "acos"},
                                           {"arctan atan", "atan"},
                                           {"sinh", "sinh"},
                                           {"cosh", "cosh"},
                                           {"tanh", "tanh"},
                                           {"arcsinh asinh", "asinh"},
                                           {"arccosh acosh", "acosh"},
                                           {"arctanh atanh", "atanh"},
                                           {"exp", "exp"},
                                           {"log", "log"},
                                           {"log10", "log10"},
                                           {"sqrt", "sqrt"}};
    for (const Renamed& entry : analytic)
        addUfunc(table, entry.first, 1, [name = entry.second](Emitter& out, auto& given) {
            return applyFunction(out, name, given, ufuncFloatType(out.dialect(), out.dtypeOf(given[0])));
        });
    const auto real = [](std::string_view name) {
        return [name](Emitter& out, std::vector<Value>& given) {
            return applyFunction(out, name, given, realUfuncType(out, given));
        };
    };
    for (const std::string_view name : splitWords("exp2 expm1 log2 log1p cbrt fabs rint"))
        addUfunc(table, name, 1, real(name));
    for (const Renamed& entry : {Renamed{"floor", "floor"}, {"ceil", "ceil"}, {"trunc fix", "trunc"}})
        addUfunc(table, entry.first, 1, [rounding = real(entry.second)](Emitter& out, auto& given) {
            return isWhole(out.dtypeOf(given[0])) ? given[0] : rounding(out, given);
        });
    for (const std::string_view name : splitWords("hypot copysign nextafter"))
        addUfunc(table, name, 2, real(name));
    addUfunc(table, "arctan2 atan2", 2, real("atan2"));
    addUfunc(table, "fmod", 2, truncatedRemainder);
    addUfunc(table, "float_power", 2, [](Emitter& out, auto& given) {
        return applyFunction(out, "pow", given, promoteTypes(commonUfuncType(out, given), DType::F64));
    });
    addUfunc(table, "ldexp", 2, [](Emitter& out, std::vector<Value>& given) {
        return Value::runtime(realFunction(
            "ldexp", ir::operands(out.lowerAs(given[0], realUfuncType(out, {given[0]})), out.lowerInteger(given[1]))));
    });
    addUfunc(table, "logaddexp", 2, [](Emitter& out, auto& given) {
        const DType dtype = realUfuncType(out, given);
        return callSupport(out, "log_add_exp",
                           {explicitCast(out, given[0], dtype), explicitCast(out, given[1], dtype)});
    });
    for (const auto& entry :
         {std::pair("degrees rad2deg", 180 / std::numbers::pi), std::pair("radians deg2rad", std::numbers::pi / 180)})
        addUfunc(table, entry.first, 1, [factor = entry.second](Emitter& out, auto& given) {
            const DType dtype = realUfuncType(out, given);
            return binaryOperator(out, "*", explicitCast(out, given[0], dtype), typedConstant(factor, dtype));
        });
    for (const std::string_view name : splitWords("isnan isinf isfinite"))
        addUfunc(table, name, 1, [name](Emitter& out, auto& given) { return classifyNumber(out, name, given[0]); });
    addUfunc(table, "signbit", 1, [](Emitter& out, auto& given) {
        return Value::runtime(
            ir::cast(libraryCall("signbitd", ir::operands(out.lowerAs(given[0], DType::F64))), DType::Bool));
    });
    for (const Renamed& entry : {Renamed{"erf", "erf"},
                                 {"erfc", "erfc"},
                                 {"erfcx", "erfcx"},
                                 {"erfinv", "erfinv"},
                                 {"erfcinv", "erfcinv"},
                                 {"gammaln", "lgamma"},
                                 {"ndtr", "normcdf"},
                                 {"j0", "j0"},
                                 {"j1", "j1"},
                                 {"y0", "y0"},
                                 {"y1", "y1"}})
        table.add("cupyx.scipy.special.", entry.first, "x", real(entry.second));
    table.add("cupyx.", "rsqrt", "x", real("rsqrt"));
}

void addOperatorUfuncs(IntrinsicTable& table)
{
    using Spelled = std::pair<std::string_view, std::string_view>;
    static constexpr Spelled binaries[] = {{"add", "+"},
                                           {"subtract", "-"},
                                           {"multiply", "*"},
                                           {"divide true_divide", "/"},
                                           {"floor_divide", "//"},
                                           {"remainder mod", "%"},
                                           {"power pow", "**"},
                                           {"bitwise_and", "&"},
                                           {"bitwise_or", "|"},
                                           {"bitwise_xor", "^"},
                                           {"left_shift bitwise_left_shift", "<<"},
                                           {"right_shift bitwise_right_shift", ">>"}};
    static constexpr Spelled comparisons[] = {{"equal", "=="},      {"not_equal", "!="}, {"less", "<"},
                                              {"less_equal", "<="}, {"greater", ">"},    {"greater_equal", ">="}};
    for (const Spelled& entry : binaries)
        addUfunc(table, entry.first, 2,
                 [op = entry.second](Emitter& out, auto& given) { return ufuncOperator(out, op, given); });
    for (const Spelled& entry : comparisons)
        addUfunc(table, entry.first, 2,
                 [op = entry.second](Emitter& out, auto& given) { return comparison(out, op, given[0], given[1]); });
    for (const Spelled& entry :
         {Spelled{"negative", "-"}, {"positive", "+"}, {"invert bitwise_not bitwise_invert", "~"}})
        addUfunc(table, entry.first, 1, [op = entry.second](Emitter& out, auto& given) {
            return explicitCast(out, unaryOperator(out, op, given[0]), out.dtypeOf(given[0]));
        });
    for (const auto& entry : {std::pair("logical_and", ir::Op::BitAnd), std::pair("logical_or", ir::Op::BitOr),
                              std::pair("logical_xor", ir::Op::BitXor)})
        addUfunc(table, entry.first, 2, [op = entry.second](Emitter& out, auto& given) {
            return Value::runtime(ir::binary(op, out.truth(given[0]), out.truth(given[1])));
        });
    addUfunc(table, "logical_not", 1, [](Emitter& out, auto& given) { return unaryOperator(out, "not", given[0]); });
    addUfunc(table, "square", 1, [](Emitter& out, std::vector<Value>& given) {
        out.share(given[0]);
        given.push_back(given[0]);
        return ufuncOperator(out, "*", given);
    });
    addUfunc(table, "reciprocal", 1, [](Emitter& out, auto& given) {
        const DType dtype = out.dtypeOf(given[0]);
        return explicitCast(out, binaryOperator(out, "/", typedConstant(1, dtype), given[0]), dtype);
    });
}
} // namespace

void addUfuncs(IntrinsicTable& table)
{
    addFloatUfuncs(table);
    addOperatorUfuncs(table);
    addUfunc(table, "abs absolute", 1, [](Emitter& out, auto& given) { return absoluteValue(out, given[0]); });
    addUfunc(table, "conj conjugate", 1, [](Emitter& out, auto& given) { return conjugateOf(out, given[0]); });
    addUfunc(table, "sign", 1, signOf);
    addUfunc(table, "gcd", 2, table.entries.at("math.gcd").lower);
    for (const std::string_view name : splitWords("minimum maximum fmin fmax"))
        addUfunc(table, name, 2, [name](Emitter& out, auto& given) {
            return extremum(out, name.find("min") != std::string_view::npos ? ir::Op::Minimum : ir::Op::Maximum,
                            given[0], given[1], name[0] != 'f');
        });
    addUfunc(table, "clip", 3, [](Emitter& out, auto& given) {
        return extremum(out, ir::Op::Minimum, extremum(out, ir::Op::Maximum, given[0], given[1], true), given[2], true);
    });
    const auto select = [](Emitter& out, std::vector<Value>& given) {
        Provenance provenance;
        const ir::Type type = chooseBetween(out, given[1], given[2], provenance);
        return Value::runtime(
            ir::select(out.truth(given[0]), out.lowerAs(given[1], type), out.lowerAs(given[2], type)));
    };
    table.add("", "cuda.selp np.where cupy.where", "condition, x, y", select);
    for (const char* part : {"real", "imag"}) {
        for (const char* module : {"np.", "cupy."})
            table.add(module, part, "z", [part](Emitter& out, auto& given) { return attribute(out, given[0], part); });
    }
}
} // namespace ks::sema
