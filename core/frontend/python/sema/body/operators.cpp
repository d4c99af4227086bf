#include "core/frontend/python/sema/body/operators.h"

#include "core/base/codes.h"
#include "core/frontend/python/sema/body/advice.h"
#include "core/frontend/python/sema/body/array_expressions.h"
#include "core/frontend/python/sema/body/calls.h"
#include "core/frontend/python/sema/body/meanings.h"
#include "core/frontend/python/sema/host/constants.h"
#include "core/ir/library.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::sema {
namespace {
using ir::Op;

std::optional<Op> operatorOf(std::string_view text)
{
    static constexpr std::pair<std::string_view, Op> table[] = {
        {"+", Op::Add},          {"-", Op::Subtract},     {"*", Op::Multiply},      {"/", Op::Divide},
        {"//", Op::FloorDivide}, {"%", Op::FloorModulo},  {"**", Op::IntegerPower}, {"&", Op::BitAnd},
        {"|", Op::BitOr},        {"^", Op::BitXor},       {"<<", Op::ShiftLeft},    {">>", Op::ShiftRight},
        {"==", Op::Equal},       {"!=", Op::NotEqual},    {"<", Op::Less},          {"<=", Op::LessEqual},
        {">", Op::Greater},      {">=", Op::GreaterEqual}};
    for (const auto& [spelling, op] : table) {
        if (spelling == text)
            return op;
    }
    return std::nullopt;
}

bool isSmallInteger(DType dtype)
{
    return isInteger(dtype) && sizeOf(dtype) < 4;
}

/// Python itself folds what is written with literals alone, before any dialect sees it.
bool isBareLiteral(const Value& value)
{
    return value.is(Value::Kind::Number) && value.number.python && value.text.empty() && !value.expr;
}

Value power(Emitter& out, Value a, Value b, DType dtype)
{
    const bool wholeExponent = isWhole(out.dtypeOf(b));
    ir::Expr base = ir::cast(a.nominal ? out.lower(std::move(a)) : out.lowerAs(std::move(a), dtype), dtype);
    if (isWhole(dtype) || (wholeExponent && !out.rules().numpyOperators))
        return Value::runtime(ir::node(Op::IntegerPower, ir::Type::scalar(dtype),
                                       ir::operands(std::move(base), out.lowerInteger(std::move(b))),
                                       out.rules().numpyOperators ? 1 : 0));
    auto arguments = ir::operands(std::move(base), out.lowerAs(std::move(b), dtype));
    return Value::runtime(isComplex(dtype) ? complexFunction("pow", std::move(arguments))
                                           : realFunction("pow", std::move(arguments)));
}

Value cupyFloatDivision(Emitter& out, std::string_view op, Value a, Value b, DType dtype)
{
    adviseOnCupyFloorDivision(out, op);
    if (op == "%") {
        out.share(a);
        out.share(b);
    }
    const DType work = higherRanked(dtype, DType::F32);
    const ir::Expr x = ir::cast(out.lowerAs(std::move(a), dtype), work);
    const ir::Expr y = ir::cast(out.lowerAs(std::move(b), dtype), work);
    ir::Expr result = realFunction("floor", ir::operands(ir::binary(Op::Divide, x, y)));
    if (op == "%")
        result = ir::binary(Op::Subtract, x, ir::binary(Op::Multiply, std::move(result), y));
    return Value::runtime(ir::cast(std::move(result), dtype));
}

Value arithmetic(Emitter& out, std::string_view text, Op op, Value a, Value b, DType dtype)
{
    const bool floors = op == Op::FloorDivide || op == Op::FloorModulo;
    if ((ir::groupOf(op) == ir::OpGroup::Bits && !isWhole(dtype)) || (floors && isComplex(dtype)))
        out.refuse(
            codes::kTypeError,
            fmt::format("{} does not apply to {} and {}", text, dtypeName(out.dtypeOf(a)), dtypeName(out.dtypeOf(b))),
            ir::groupOf(op) == ir::OpGroup::Bits ? "convert both sides to one integer type" : "use real numbers");
    if (op == Op::IntegerPower)
        return power(out, std::move(a), std::move(b), dtype);
    if (floors && isFloat(dtype) && out.rules().numpyOperators)
        return cupyFloatDivision(out, text, std::move(a), std::move(b), dtype);
    if (dtype == DType::Bool && (op == Op::Add || op == Op::Multiply))
        op = op == Op::Add ? Op::BitOr : Op::BitAnd;
    const bool promoted = (isSmallInteger(dtype) && (op != Op::FloorModulo || out.rules().computesAsCpp)) ||
                          (dtype == DType::F16 && out.rules().computesAsCpp);
    const auto operand = [&](Value value) {
        return promoted ? promotedOperand(out, std::move(value), dtype) : out.lowerAs(std::move(value), dtype);
    };
    ir::Expr left = operand(std::move(a));
    Value result = Value::runtime(ir::binary(op, std::move(left), operand(std::move(b))));
    result.expr->index = op == Op::FloorDivide && out.rules().numpyOperators ? 1 : 0;
    if (promoted && op == Op::FloorModulo) // CuPy's remainder is a function, whose result wraps.
        result.expr = ir::cast(std::move(*result.expr), dtype);
    else if (promoted)
        result.nominal = dtype;
    return result;
}

/// The typed `result` as a constant that is still spelled with the user's names, if it equals Python's answer.
Value keepConstant(Emitter& out, Value result, std::optional<Number> folded, bool python)
{
    const DType dtype = out.dtypeOf(result);
    if (!folded || folded->isWhole() != isWhole(dtype) || (isWhole(dtype) ? !fitsIn(folded->integer, dtype) : !python))
        return result;
    if (!python)
        folded = convertNumber(*folded, dtype);
    if (!folded || literalType(out.dialect(), *folded) != dtype)
        return result;
    Value constant = Value::of(*folded);
    constant.expr = out.lower(std::move(result));
    return constant;
}

Number asPython(const Number& number)
{
    return number.isWhole() && number.dtype != DType::Bool
               ? Number::ofInteger(number.integer)
               : Number{number.dtype, true, number.integer, number.real, number.imag};
}

Value numberOperator(Emitter& out, std::string_view text, Value a, Value b)
{
    const auto op = operatorOf(text);
    if (!op)
        out.refuse(codes::kUnsupported, fmt::format("the operator {} is not supported in a kernel", text),
                   "write the product as a loop");
    const DType dtype = arithmeticType(out.dialect(), text, out.operandType(a), out.operandType(b));
    const bool turnsFloat = text != "/" && isFloat(dtype) && isWhole(out.dtypeOf(a)) && isWhole(out.dtypeOf(b));
    const Provenance provenance =
        adviseOnOperands(out, {&a, &b}, dtype, turnsFloat ? Mixing::Merge : Mixing::Arithmetic);
    const Value& left = a.known ? *a.known : a;
    const Value& right = b.known ? *b.known : b;
    const bool certain = left.is(Value::Kind::Number) && right.is(Value::Kind::Number);
    const bool constant = certain && !a.known && !b.known;
    const bool python = certain && left.number.python && right.number.python;
    const auto folded = certain ? foldBinary(text, asPython(left.number), asPython(right.number)) : std::nullopt;
    Value result = arithmetic(out, text, *op, std::move(a), std::move(b), dtype);
    result.provenance = provenance;
    if (constant)
        return keepConstant(out, std::move(result), folded, python);
    if (folded && folded->isWhole() && isWhole(dtype) && fitsIn(folded->integer, dtype))
        result.known = std::make_shared<Value>(Value::of(*folded));
    return result;
}

/// CuPy compares a uint64 with a signed integer exactly.
ir::Expr exactComparison(Emitter& out, Op op, Value a, Value b)
{
    const bool signedFirst = isSigned(out.dtypeOf(a));
    Value& signedSide = signedFirst ? a : b;
    out.share(signedSide);
    ir::Expr negative = signedSide.integer()
                            ? ir::boolean(*signedSide.integer() < 0)
                            : ir::binary(Op::Less, out.lowerAs(signedSide, DType::I64), ir::integer(0));
    const bool ifNegative =
        op == Op::NotEqual || (op != Op::Equal && signedFirst == (op == Op::Less || op == Op::LessEqual));
    ir::Expr plain = ir::binary(op, out.lowerAs(std::move(a), DType::U64), out.lowerAs(std::move(b), DType::U64));
    return ifNegative ? logical(Op::Or, std::move(negative), std::move(plain))
                      : logical(Op::And, negation(std::move(negative)), std::move(plain));
}

ir::Expr numberComparison(Emitter& out, std::string_view text, Value a, Value b)
{
    const Op op = *operatorOf(text);
    DType dtype = comparisonType(out.dialect(), out.operandType(a), out.operandType(b));
    if (isComplex(dtype) && op != Op::Equal && op != Op::NotEqual)
        out.refuse(codes::kTypeError, "complex numbers have no order", "compare their abs() or their .real parts");
    if (isWhole(out.dtypeOf(a)) && isWhole(out.dtypeOf(b))) {
        if (dtype == DType::F64 && out.rules().numpyOperators)
            return exactComparison(out, op, std::move(a), std::move(b));
        // Against a small constant, the other side's own type gives the same answer.
        const Value& constant = a.is(Value::Kind::Number) ? a : b;
        const Value& other = a.is(Value::Kind::Number) ? b : a;
        if (constant.is(Value::Kind::Number) && isUnsigned(out.dtypeOf(other)) &&
            fitsIn(constant.number.integer, DType::U32))
            dtype = higherRanked(out.dtypeOf(other), other.nominal ? DType::I64 : DType::U32);
        if (a.nominal || b.nominal) // CuPy compares as int64, and an unsigned result's int may be negative.
            dtype = higherRanked(dtype, DType::I64);
        dtype = higherRanked(dtype, dtype == DType::Bool && !ir::isOrdering(op) ? DType::Bool : DType::I32);
    } else {
        (void)adviseOnOperands(out, {&a, &b}, dtype, Mixing::Comparison);
    }
    const auto operand = [&](Value value) {
        return dtype == DType::F16 && out.rules().computesAsCpp ? promotedOperand(out, std::move(value), dtype)
                                                                : out.lowerAs(std::move(value), dtype);
    };
    ir::Expr left = operand(std::move(a));
    return ir::binary(op, std::move(left), operand(std::move(b)));
}

ir::Expr tupleComparison(Emitter& out, std::string_view op, std::vector<Value> a, std::vector<Value> b)
{
    ir::Expr result = ir::boolean(*foldComparison(op, Number::ofInteger(a.size()), Number::ofInteger(b.size())));
    for (std::size_t i = std::min(a.size(), b.size()); i-- > 0;) {
        if (op == "==" || op == "!=") {
            result =
                logical(op == "==" ? Op::And : Op::Or, out.truth(comparison(out, op, a[i], b[i])), std::move(result));
            continue;
        }
        out.share(a[i]);
        out.share(b[i]);
        ir::Expr tied = logical(Op::And, out.truth(comparison(out, "==", a[i], b[i])), std::move(result));
        result = logical(Op::Or, out.truth(comparison(out, op.substr(0, 1), a[i], b[i])), std::move(tied));
    }
    return result;
}

ir::Expr membership(Emitter& out, Value item, const Value& collection)
{
    constexpr std::size_t kMaxChoices = 256;
    auto choices = collection.isConstant() ? host::iterate(collection) : out.tupleItems(collection);
    if (!choices || choices->size() > kMaxChoices)
        out.refuseValue(collection, "a tuple of up to 256 items", "compare with its bounds, or loop over it");
    out.share(item);
    ir::Expr found = ir::boolean(false);
    for (Value& choice : *choices)
        found = logical(Op::Or, std::move(found), out.truth(comparison(out, "==", item, std::move(choice))));
    return found;
}

Value conditionValue(ir::Expr condition)
{
    return condition.op == Op::Constant ? Value::ofBool(condition.value.integer != 0)
                                        : Value::runtime(std::move(condition));
}
} // namespace

ir::Expr promotedOperand(Emitter& out, Value value, DType dtype)
{
    const DType work = isFloat(dtype) ? DType::F32 : DType::I32;
    // One nominal integer type does wrap on its way to another.
    const bool converts = isFloat(dtype) ? value.is(Value::Kind::Number) : value.nominal && value.nominal != dtype;
    return ir::cast(out.lowerAs(std::move(value), converts ? dtype : work), work);
}

ir::Expr libraryCall(std::string_view name, std::vector<ir::Expr> arguments)
{
    const ir::LibraryFunction& function = *ir::findLibraryFunction(name);
    for (std::size_t i = 0; i < arguments.size(); ++i)
        arguments[i] = ir::cast(std::move(arguments[i]), function.parameters.at(i));
    std::vector<ir::Type> results;
    std::transform(function.results.begin(), function.results.end(), std::back_inserter(results), ir::Type::scalar);
    ir::Expr call =
        ir::node(Op::Library, results.size() == 1 ? results[0] : ir::Type::tuple(results), std::move(arguments));
    call.text = name;
    return call;
}

ir::Expr realFunction(std::string_view name, std::vector<ir::Expr> arguments)
{
    const DType dtype = arguments[0].type.dtype;
    ir::Expr call = libraryCall(std::string(name) + (dtype == DType::F64 ? "" : "f"), std::move(arguments));
    return call.type.isScalar() ? ir::cast(std::move(call), dtype) : call;
}

ir::Expr complexFunction(std::string name, std::vector<ir::Expr> arguments)
{
    ir::Type type = arguments[0].type;
    ir::Expr call = ir::node(Op::ComplexMath, std::move(type), std::move(arguments));
    call.text = std::move(name);
    return call;
}

ir::Expr logical(Op op, ir::Expr a, ir::Expr b)
{
    const std::int64_t neutral = op == Op::And ? 1 : 0;
    if (const auto certain = ir::constantInteger(a))
        return *certain == neutral ? std::move(b) : ir::boolean(neutral == 0);
    return ir::constantInteger(b) == neutral ? std::move(a) : ir::binary(op, std::move(a), std::move(b));
}

ir::Expr negation(ir::Expr condition)
{
    if (const auto certain = ir::constantInteger(condition))
        return ir::boolean(*certain == 0);
    return condition.op == Op::Not ? std::move(condition.args[0]) : ir::unary(Op::Not, std::move(condition));
}

Value binaryOperator(Emitter& out, std::string_view op, Value a, Value b)
{
    if (a.isScalar() && b.isScalar()) {
        const bool numbers = a.is(Value::Kind::Number) && b.is(Value::Kind::Number);
        const bool bare = isBareLiteral(a) && isBareLiteral(b);
        const auto folded =
            bare || (numbers && out.rules().pythonFoldsConstants) ? foldBinary(op, a.number, b.number) : std::nullopt;
        if (!folded)
            return numberOperator(out, op, std::move(a), std::move(b));
        const auto isPlainInteger = [](const Number& number) {
            return number.python && number.dtype == DType::I64 && fitsIn(number.integer, DType::I32);
        };
        const bool keepsNames =
            !bare && isPlainInteger(a.number) && isPlainInteger(b.number) && isPlainInteger(*folded);
        return keepsNames ? numberOperator(out, op, std::move(a), std::move(b)) : Value::of(*folded);
    }
    if (std::optional<Value> result = meantOperator(out, op, a, b))
        return std::move(*result);
    if (op == "@" && isArrayOperand(a) && isArrayOperand(b))
        return callValue(out, Value::symbol("np.dot"), {{std::move(a), std::move(b)}});
    if ((isArrayOperand(a) || isArrayOperand(b)) && !(a.isConstant() && b.isConstant()))
        return arrayExpression(std::string(op), {std::move(a), std::move(b)});
    for (Value* side : {&a, &b}) {
        if (auto items = side->is(Value::Kind::Runtime) ? out.tupleItems(*side) : std::nullopt)
            *side = Value::tuple(std::move(*items));
    }
    Value result = host::binary(op, a, b);
    if (result.is(Value::Kind::Unknown))
        out.refuse(codes::kTypeError, fmt::format("{} does not apply to {} and {}", op, describe(a), describe(b)),
                   "use numbers on both sides");
    return result;
}

Value unaryOperator(Emitter& out, std::string_view op, Value a)
{
    if (op == "not")
        return conditionValue(negation(out.truth(std::move(a))));
    if (isArrayOperand(a))
        return arrayExpression(std::string(op), {std::move(a)});
    if (op == "-" && !meaningOf(a).empty())
        return binaryOperator(out, "*", std::move(a), Value::ofInteger(-1));
    const auto folded = a.is(Value::Kind::Number) ? foldUnary(op, a.number) : std::nullopt;
    if (folded && (isBareLiteral(a) || out.rules().pythonFoldsConstants))
        return Value::of(*folded);
    DType dtype = out.dtypeOf(a);
    if (op == "~" && !isWhole(dtype))
        out.refuseValue(a, "an integer", "convert it with int()");
    if (op == "~" && dtype == DType::Bool)
        return conditionValue(negation(out.truth(std::move(a))));
    if (dtype == DType::Bool)
        dtype = out.rules().computesAsCpp ? DType::I32 : DType::I64;
    const bool python = folded && a.number.python;
    const Provenance provenance = adviseOnOperands(out, {&a}, dtype);
    const bool promoted = out.rules().computesAsCpp && (isSmallInteger(dtype) || dtype == DType::F16);
    ir::Expr expr = promoted ? promotedOperand(out, std::move(a), dtype) : out.lowerAs(std::move(a), dtype);
    if (op != "+")
        expr = ir::unary(op == "-" ? Op::Negate : Op::BitNot, std::move(expr));
    if (!out.rules().computesAsCpp && isInteger(dtype))
        expr = ir::cast(std::move(expr), isUnsigned(dtype) ? DType::U64 : DType::I64);
    Value result = Value::runtime(std::move(expr));
    result.provenance = provenance;
    if (promoted)
        result.nominal = dtype;
    return keepConstant(out, std::move(result), folded, python);
}

Value comparison(Emitter& out, std::string_view op, Value a, Value b)
{
    const auto isMixedPrecision = [](const Value& x, const Value& y) {
        return x.is(Value::Kind::Number) && y.is(Value::Kind::Number) && x.number.isWhole() != y.number.isWhole() &&
               !x.number.python;
    };
    if (std::optional<Value> result = meantOperator(out, op, a, b))
        return std::move(*result);
    if (a.isConstant() && b.isConstant() && !isMixedPrecision(a, b)) {
        if (Value folded = host::compare(op, a, b, foldComparison); folded.is(Value::Kind::Number))
            return folded;
    }
    if (op == "in" || op == "not in") {
        ir::Expr found = membership(out, std::move(a), b);
        return conditionValue(op == "in" ? std::move(found) : negation(std::move(found)));
    }
    const bool identity = op.starts_with("is");
    const bool equal = op == "is" || op == "==";
    if (identity && mayBeNone(a.fieldNames)) {
        ir::Expr present = out.truth(out.tupleItems(a).value_or(std::vector(2, a))[1]);
        return conditionValue(equal ? negation(std::move(present)) : std::move(present));
    }
    if ((identity || op == "==" || op == "!=") && (a.is(Value::Kind::None) || b.is(Value::Kind::None)))
        return Value::ofBool((a.kind == b.kind) == equal);
    if (identity && (!a.isScalar() || !b.isScalar()))
        out.refuse(codes::kUnsupported, "'is' works only with None, numbers and enum members in a kernel",
                   "compare values with ==");
    if (identity)
        op = equal ? "==" : "!=";
    if (isArrayOperand(a) || isArrayOperand(b))
        return materialised(out, arrayExpression(std::string(op), {std::move(a), std::move(b)}));
    if (auto left = out.tupleItems(a)) {
        if (auto right = out.tupleItems(b))
            return conditionValue(tupleComparison(out, op, std::move(*left), std::move(*right)));
    }
    return conditionValue(numberComparison(out, op, std::move(a), std::move(b)));
}

Value explicitCast(Emitter& out, Value value, DType dtype)
{
    if (dtype == DType::Record)
        out.refuse(codes::kUnsupported, "a record cannot be constructed in a kernel",
                   "assign the fields of an array's element");
    if (isInteger(dtype))
        adviseOnTruncation(out, value);
    if (dtype == DType::F16 && out.rules().computesAsCpp && value.is(Value::Kind::Runtime)) {
        Value unrounded = Value::runtime(promotedOperand(out, std::move(value), dtype));
        unrounded.nominal = dtype;
        return unrounded;
    }
    const auto converted = value.is(Value::Kind::Number) ? convertNumber(value.number, dtype) : std::nullopt;
    // Outside the integer's range, only the device knows what a float becomes.
    if (!converted ||
        (isInteger(dtype) && !value.number.isWhole() && !fitsIn(static_cast<BigInt>(value.number.real), dtype)))
        return Value::runtime(out.lowerAs(std::move(value), dtype));
    Value constant = Value::of(*converted);
    const bool named = !value.text.empty() || value.expr;
    if (named && (!out.rules().literalsAdapt || value.number.isWhole()) && literalType(out.dialect(), value.number))
        constant.expr = out.lowerAs(std::move(value), dtype);
    return constant;
}

ir::Type chooseBetween(Emitter& out, Value& a, Value& b, Provenance& provenance)
{
    if (a.isScalar() && b.isScalar()) {
        if (out.rules().literalsAdapt && out.operandType(a).literal != out.operandType(b).literal) {
            Value& literal = out.operandType(a).literal ? a : b;
            const DType other = out.dtypeOf(&literal == &a ? b : a);
            const bool fits = isWhole(other)
                                  ? literal.number.isWhole() && (other != DType::Bool || literal.number.dtype == other)
                                  : isComplex(other) || !isComplex(literal.number.dtype);
            if (fits)
                literal = explicitCast(out, std::move(literal), other);
        }
        const DType dtype = choiceType(out.dialect(), out.operandType(a), out.operandType(b));
        const Ingredient parts[] = {ingredientOf(out, a), ingredientOf(out, b)};
        Diagnostics advice;
        provenance = adviseOnMix(out, parts, dtype, Mixing::Merge, advice);
        // A choice is no float64 work in itself. Its provenance brings the warning to whatever computes with it.
        if (!provenance.holdsSingle || provenance.literal.line == 0)
            std::move(advice.begin(), advice.end(), std::back_inserter(out.instance.diagnostics));
        return ir::Type::scalar(dtype);
    }
    const auto left = out.typeOf(a);
    const auto right = out.typeOf(b);
    const auto common = left && right ? unify(*left, *right) : std::nullopt;
    if (!common)
        out.refuse(codes::kTypeError,
                   fmt::format("this may be {} or {}, which have no common type", describe(a), describe(b)),
                   "give both sides the same type, or use an if statement");
    return *common;
}

Value extremum(Emitter& out, Op op, Value a, Value b, bool nanWins)
{
    const DType dtype = choiceType(out.dialect(), out.operandType(a), out.operandType(b));
    if (isComplex(dtype))
        out.refuse(codes::kTypeError, "complex numbers have no order", "use their abs() or their .real parts");
    const bool turnsFloat = isWhole(out.dtypeOf(a)) && isWhole(out.dtypeOf(b));
    const Provenance provenance =
        adviseOnOperands(out, {&a, &b}, dtype, turnsFloat ? Mixing::Merge : Mixing::Arithmetic);
    if (dtype == DType::Bool)
        op = op == Op::Minimum ? Op::BitAnd : Op::BitOr;
    const bool promoted =
        out.rules().computesAsCpp && isSmallInteger(dtype) && (a.nominal == dtype || b.nominal == dtype);
    const auto operand = [&](Value value) {
        return promoted ? promotedOperand(out, std::move(value), dtype) : out.lowerAs(std::move(value), dtype);
    };
    ir::Expr left = operand(std::move(a));
    Value result = Value::runtime(ir::binary(op, std::move(left), operand(std::move(b))));
    if (promoted)
        result.nominal = dtype;
    result.expr->index = nanWins && isFloat(dtype) ? 1 : 0;
    result.provenance = provenance;
    return result;
}
} // namespace ks::sema
