// Arithmetic, comparisons, conversions, calls and tuples.
#include "core/codegen/expression_printer.h"
#include "core/ir/analysis/expressions.h"
#include "core/ir/build.h"

#include <algorithm>
#include <array>

namespace ks::codegen {
namespace {
using ir::Expr;
using ir::Op;

bool neverNegative(const Code& code)
{
    return code.nonNegative || code.dtype == DType::Bool || isUnsigned(code.dtype);
}

/// Whether converting the code to the integer type leaves its value as it is.
bool fitsIn(const Code& code, DType dtype)
{
    if (!isWhole(code.dtype))
        return false;
    if (code.integer)
        return (*code.integer >= 0 || (isSigned(dtype) && isSigned(code.dtype))) &&
               ir::integer(*code.integer, dtype).value.integer == *code.integer;
    return !ranksBelow(dtype, code.dtype) && (neverNegative(code) || isSigned(dtype));
}

/// Casts the operands as far as it takes for C to compute in `dtype`.
void balance(Code& a, Code& b, DType dtype)
{
    dtype = promoted(dtype);
    for (Code* operand : {&a, &b}) {
        if (ranksBelow(dtype, operand->dtype))
            *operand = converted(std::move(*operand), dtype);
    }
    if (commonType(a.dtype, b.dtype) != dtype) {
        Code& widened = b.integer && !b.named ? b : a;
        widened = converted(std::move(widened), dtype);
    }
}

Precedence precedenceOf(Op op)
{
    if (op == Op::Add || op == Op::Subtract)
        return Precedence::Sum;
    return ir::groupOf(op) == ir::OpGroup::Bits ? Precedence::Bits : Precedence::Product;
}

bool isZeroConstant(const Expr& expr)
{
    const std::optional<Expr> constant = ir::foldedConstant(expr);
    return constant && !isComplex(expr.type.dtype) && constant->value.integer == 0 && constant->value.real == 0;
}

/// The x of an integer -x, 0 - x or x * -1; null for anything else.
const Expr* negatedOperand(const Expr& expr)
{
    const auto equals = [&expr](std::size_t index, std::int64_t value) {
        return ir::constantInteger(expr.args[index]) == value;
    };
    if (!expr.type.isScalar() || !isInteger(expr.type.dtype))
        return nullptr;
    if (expr.op == Op::Negate || (expr.op == Op::Multiply && equals(1, -1)))
        return expr.args.data();
    return (expr.op == Op::Subtract && equals(0, 0)) || (expr.op == Op::Multiply && equals(0, -1)) ? &expr.args[1]
                                                                                                   : nullptr;
}

/// C's name for the function of that type: fabs, fabsf or __habs.
std::string floatFunction(std::string_view stem, std::string_view half, DType dtype)
{
    return dtype == DType::F16 ? std::string(half) : concat(stem, dtype == DType::F32 ? "f" : "");
}

/// The type that CUDA C++ gives an integer result, where libdevice knows neither bools nor signs; Record if unknown.
DType integerResultType(std::string_view cuda)
{
    const auto startsWith = [cuda](std::initializer_list<std::string_view> stems) {
        return std::any_of(stems.begin(), stems.end(),
                           [cuda](std::string_view stem) { return cuda.starts_with(stem); });
    };
    if (startsWith({"isnan", "isinf", "isfinite", "signbit"}))
        return DType::Bool;
    return startsWith({"__popc", "__clz", "__ffs", "ilogb"}) ? DType::I32 : DType::Record;
}
} // namespace

bool sameExpression(const Expr& a, const Expr& b)
{
    return a.op == b.op && a.index == b.index && a.type == b.type && a.value == b.value && a.text == b.text &&
           std::equal(a.args.begin(), a.args.end(), b.args.begin(), b.args.end(), sameExpression);
}

ExpressionPrinter::ExpressionPrinter(Unit& unit, int function, const LocalNames& names)
    : m_unit(unit), m_function(function), m_names(names)
{
}

Code ExpressionPrinter::value(const Expr& expr)
{
    if (expr.type.isArray())
        return view(expr);
    if (expr.type.isScalar() && !isWhole(expr.type.dtype))
        m_unit.scalarType(expr.type.dtype);
    return scalar(expr);
}

Code ExpressionPrinter::typed(const Expr& expr)
{
    return expr.type.isScalar() ? converted(value(expr), expr.type.dtype) : value(expr);
}

std::string ExpressionPrinter::typedList(std::span<const Expr> list)
{
    std::string text;
    for (const Expr& item : list)
        appendItem(text, typed(item).text);
    return text;
}

std::string ExpressionPrinter::assigned(const Expr& expr)
{
    return expr.op == Op::MakeTuple ? tupleItems(expr) : value(expr).text;
}

std::string ExpressionPrinter::assignment(const Code& target, const Expr& expr, bool startsWithTarget)
{
    const DType dtype = expr.type.dtype;
    const bool compound = startsWithTarget && isReal(dtype) && sizeOf(dtype) >= 4;
    const std::string_view op = compound ? plainOperator(expr) : "";
    if (op.empty() || isZeroConstant(expr.args[1]))
        return concat(target.text, " = ", assigned(expr));
    Code operand = operands(expr).second;
    if (ranksBelow(dtype, operand.dtype))
        operand = converted(std::move(operand), dtype);
    return concat(target.text, " ", op, "= ", operand.text);
}

Code ExpressionPrinter::hidden(const Code& constant)
{
    return call(m_unit.helper("opaque"), constant.text, constant.dtype);
}

Code ExpressionPrinter::scalar(const Expr& expr)
{
    const DType dtype = expr.type.isScalar() ? expr.type.dtype : DType::Record;
    const std::vector<Expr>& args = expr.args;
    if (const Expr* negated = dtype == DType::I16 ? negatedOperand(expr.op == Op::Cast ? args[0] : expr) : nullptr)
        return call(m_unit.helper("negate_short"), value(*negated).text, dtype);
    if (const std::string_view op = plainOperator(expr); !op.empty())
        return plainBinary(expr, op);
    switch (expr.op) {
    case Op::Constant: return expr.type.isScalar() ? m_unit.constant(expr) : Code{"false"};
    case Op::Variable: return {m_names.variables[expr.index], Precedence::Postfix, dtype};
    case Op::Special: return special(static_cast<ir::Special>(expr.index));
    case Op::Negate:
    case Op::Abs:
    case Op::BitNot:
    case Op::Not: return unary(expr);
    case Op::IntegerPower: return power(expr);
    case Op::Minimum:
    case Op::Maximum: return extremum(expr);
    case Op::MultiplyAdd: return call(floatFunction("fma", "__hfma", dtype), typedList(args), dtype);
    case Op::Equal:
    case Op::NotEqual:
    case Op::Less:
    case Op::LessEqual:
    case Op::Greater:
    case Op::GreaterEqual: {
        auto [a, b] = operands(expr);
        return comparison(expr.op, std::move(a), std::move(b), args[0].type.dtype);
    }
    case Op::And:
    case Op::Or: {
        const auto [a, b] = operands(expr);
        return expr.op == Op::And ? infix(a, "&&", b, Precedence::And, dtype)
                                  : infix(a, "||", b, Precedence::Or, dtype);
    }
    case Op::Select: return select(expr);
    case Op::Cast: return cast(expr);
    case Op::BitCast:
        return call(concat(m_unit.helper("bit_cast"), "<", scalarTypeName(dtype), ">"), typedList(args), dtype);
    case Op::MakeComplex: return call(scalarTypeName(dtype), typedList(args), dtype);
    case Op::RealPart: return postfix(value(args[0]), ".real", dtype);
    case Op::ImagPart: return postfix(value(args[0]), ".imag", dtype);
    case Op::Library: return library(expr);
    case Op::ComplexMath: return call(m_unit.helper("complex_" + expr.text), typedList(args), dtype);
    case Op::Call: return functionCall(expr);
    case Op::MakeTuple: return {m_unit.typeName(expr.type) + tupleItems(expr)};
    case Op::TupleItem:
    case Op::TupleAt: return tupleItem(expr);
    case Op::Address: return prefix("(unsigned long long)", data(args[0]), DType::U64);
    case Op::Extent: return extent(args[0], expr.index);
    case Op::Stride: return stride(args[0], expr.index);
    case Op::Load:
    case Op::LoadVector: return load(expr);
    case Op::Atomic: return atomic(expr);
    case Op::Barrier: return barrier(expr);
    case Op::Shuffle: return shuffle(expr);
    case Op::Vote: return vote(expr);
    default: return helperBinary(expr);
    }
}

Code ExpressionPrinter::special(ir::Special which)
{
    static constexpr std::array registers{"threadIdx.", "blockIdx.", "blockDim.", "gridDim."};
    static constexpr std::array axes{"x", "y", "z"};
    if (which >= ir::Special::Lane)
        return call(m_unit.helper(which == ir::Special::Lane ? "lane_id" : "lanes_below"), "", DType::I32);
    const auto number = static_cast<std::size_t>(which);
    return {concat(registers[number / 3], axes[number % 3]), Precedence::Postfix, DType::U32, true};
}

/// Beside a float, C converts an integer just as the IR does, so that cast can go.
std::pair<Code, Code> ExpressionPrinter::operands(const Expr& expr)
{
    const DType dtype = expr.args[0].type.dtype;
    const auto isImplied = [dtype](const Expr& operand) {
        return (dtype == DType::F32 || dtype == DType::F64) && operand.op == Op::Cast &&
               isInteger(operand.args[0].type.dtype);
    };
    const Expr& left = expr.args[0];
    const Expr& right = expr.args[1];
    Code a = value(isImplied(left) ? left.args[0] : left);
    Code b = value(isImplied(right) ? right.args[0] : right);
    if ((isImplied(left) || isImplied(right)) && commonType(a.dtype, b.dtype) != dtype) {
        Code& integer = isImplied(left) ? a : b;
        integer = converted(std::move(integer), dtype);
    }
    return {std::move(a), std::move(b)};
}

/// The C operator that does just what the node does, if there is one.
std::string_view ExpressionPrinter::plainOperator(const Expr& expr) const
{
    const auto unlessWrapping = [&](std::string_view op) { return m_unit.wrapping.contains(&expr) ? "" : op; };
    switch (expr.op) {
    case Op::Add: return unlessWrapping("+");
    case Op::Subtract: return unlessWrapping("-");
    case Op::Multiply: return expr.type.dtype == DType::F16 ? "" : unlessWrapping("*");
    case Op::Divide: return "/";
    case Op::Remainder: return "%";
    case Op::BitAnd: return "&";
    case Op::BitOr: return "|";
    case Op::BitXor: return "^";
    case Op::ShiftLeft:
    case Op::ShiftRight: {
        const std::int64_t count = ir::constantInteger(expr.args[1]).value_or(-1);
        const bool inRange = expr.exact || (count >= 0 && count < std::int64_t{8} * sizeOf(expr.type.dtype));
        return !inRange ? "" : expr.op == Op::ShiftLeft ? "<<" : ">>";
    }
    default: return "";
    }
}

Code ExpressionPrinter::plainBinary(const Expr& expr, std::string_view op)
{
    const DType dtype = expr.type.dtype;
    auto [a, b] = operands(expr);
    const bool divides = expr.op == Op::Divide || expr.op == Op::Remainder;
    if (divides && isComplex(dtype))
        m_unit.helper("complex_divide");
    if (divides && isZeroConstant(expr.args[1]))
        b = hidden(b);

    const bool shifts = expr.op == Op::ShiftLeft || expr.op == Op::ShiftRight;
    if (shifts && expr.args[1].op == Op::Cast && isInteger(expr.args[1].args[0].type.dtype) &&
        sizeOf(expr.args[1].args[0].type.dtype) < sizeOf(dtype) && expr.exact)
        b = value(expr.args[1].args[0]); // A count needs no particular type.
    const bool mayGrow = expr.op == Op::ShiftLeft ||
                         ((expr.op == Op::Add || expr.op == Op::Subtract || expr.op == Op::Multiply) && !expr.exact);
    const bool natural = isWhole(dtype) && neverNegative(a) && neverNegative(b) && expr.op != Op::Subtract && !mayGrow;
    // As in `blockIdx.x * blockDim.x + threadIdx.x`, unsigned arithmetic gives the same value and needs no casts.
    const bool staysUnsigned = natural && dtype == DType::I32 && commonType(a.dtype, b.dtype) == DType::U32;
    if (dtype == DType::U16 && expr.op == Op::Multiply)
        a = converted(std::move(a), DType::U32); // The product of two promoted to int could overflow.
    else if (shifts && !staysUnsigned && promoted(a.dtype) != promoted(dtype))
        a = converted(std::move(a), promoted(dtype));
    else if (!shifts && !staysUnsigned)
        balance(a, b, dtype);

    Code result = infix(a, op, b, precedenceOf(expr.op), shifts ? promoted(a.dtype) : commonType(a.dtype, b.dtype));
    result.nonNegative = natural;
    const bool inRange = !mayGrow && dtype != DType::Bool;
    return promotesToInt(dtype) && !inRange ? converted(std::move(result), dtype) : result;
}

Code ExpressionPrinter::helperBinary(const Expr& expr)
{
    const DType dtype = expr.type.dtype;
    std::string_view name;
    switch (expr.op) {
    case Op::Add: name = "wrapping_add"; break;
    case Op::Subtract: name = "wrapping_sub"; break;
    case Op::Multiply:
        if (dtype == DType::F16) // Unlike `*`, it is never fused with an addition.
            return call("__hmul_rn", typedList(expr.args), dtype);
        name = "wrapping_mul";
        break;
    case Op::FloorDivide:
        name = isFloat(dtype)      ? "float_floor_div"
               : isUnsigned(dtype) ? "unsigned_div"
               : expr.index == 1   ? "floor_div_wrapping"
                                   : "floor_div";
        break;
    case Op::FloorModulo:
        name = isFloat(dtype) ? "float_floor_mod" : isUnsigned(dtype) ? "unsigned_mod" : "floor_mod";
        break;
    case Op::ShiftLeft: name = "shift_left"; break;
    case Op::ShiftRight: name = "shift_right"; break;
    case Op::Wrap: name = "wrap"; break;
    default: throw std::logic_error("an operation with no value stands inside an expression");
    }
    return call(m_unit.helper(name), typedList(expr.args), dtype);
}

Code ExpressionPrinter::unary(const Expr& expr)
{
    const DType dtype = expr.type.dtype;
    if (m_unit.wrapping.contains(&expr))
        return call(m_unit.helper(expr.op == Op::Abs ? "wrapping_abs" : "wrapping_neg"), typedList(expr.args), dtype);
    Code a = value(expr.args[0]);
    if (expr.op == Op::Not || (expr.op == Op::BitNot && dtype == DType::Bool))
        return prefix("!", a, dtype);
    if (expr.op == Op::Abs && (isUnsigned(dtype) || dtype == DType::Bool))
        return a;
    if (promoted(a.dtype) != promoted(dtype))
        a = converted(std::move(a), promoted(dtype));
    Code result;
    if (expr.op != Op::Abs)
        result = prefix(expr.op == Op::Negate ? "-" : "~", a, promoted(dtype));
    else if (isFloat(dtype))
        result = call(floatFunction("fabs", "__habs", dtype), a.text, dtype);
    else
        result = call(dtype == DType::I64 ? "llabs" : "abs", a.text, promoted(dtype));
    return converted(std::move(result), dtype);
}

Code ExpressionPrinter::extremum(const Expr& expr)
{
    const DType dtype = expr.type.dtype;
    const std::string_view stem = expr.op == Op::Minimum ? "min" : "max";
    const bool nanWins = expr.index == 1;
    if (isWhole(dtype)) {
        const Code a = converted(value(expr.args[0]), promoted(dtype));
        const Code b = converted(value(expr.args[1]), promoted(dtype));
        Code result = call(stem, concat(a.text, ", ", b.text), promoted(dtype));
        result.nonNegative = !isSigned(dtype);
        return dtype == DType::Bool ? converted(std::move(result), dtype) : result;
    }
    const std::string name = nanWins && dtype != DType::F16
                                 ? m_unit.helper(concat(stem, "imum"))
                                 : floatFunction(concat("f", stem), concat("__h", stem, nanWins ? "_nan" : ""), dtype);
    return call(name, typedList(expr.args), dtype);
}

Code ExpressionPrinter::power(const Expr& expr)
{
    const DType dtype = expr.type.dtype;
    const Code base = typed(expr.args[0]);
    const Code exponent = value(expr.args[1]);
    const bool real = dtype == DType::F32 || dtype == DType::F64;
    if (real && exponent.integer == 2 && !exponent.named && base.precedence == Precedence::Postfix &&
        base.text.find('(') == std::string::npos)
        return infix(base, "*", base, Precedence::Product, dtype);
    if (isComplex(dtype))
        m_unit.helper("complex_divide");
    const std::string_view name = !isWhole(dtype) ? "power" : expr.index == 1 ? "int_power" : "int_power_numba";
    const Code count = exponent.dtype == DType::Bool ? converted(exponent, DType::I32) : exponent;
    return call(m_unit.helper(name), concat(base.text, ", ", count.text), dtype);
}

Code ExpressionPrinter::comparison(Op op, Code a, Code b, DType dtype)
{
    if (isWhole(dtype)) {
        if (isUnsigned(commonType(a.dtype, b.dtype)) && !(neverNegative(a) && neverNegative(b)))
            balance(a, b, dtype);
        // The compiler calls it pointless to ask whether something unsigned is below zero.
        const auto mend = [&](Code& number, Code& constant, bool belowZeroMatters) {
            if (isSigned(number.dtype) || !constant.integer || isUnsigned(constant.dtype) ||
                *constant.integer >= (belowZeroMatters ? 1 : 0))
                return;
            if (number.dtype == DType::U32 && isSigned(dtype))
                number = converted(std::move(number), dtype);
            else
                constant = hidden(constant);
        };
        mend(a, b, op == Op::Less || op == Op::GreaterEqual);
        mend(b, a, op == Op::Greater || op == Op::LessEqual);
    }
    return infix(a, ir::traitsOf(op).infix, b, Precedence::Comparison, DType::Bool);
}

Code ExpressionPrinter::select(const Expr& expr)
{
    const Code condition = value(expr.args[0]);
    Code a = value(expr.args[1]);
    Code b = value(expr.args[2]);
    if (expr.type.isArray() && isConst(expr.args[1]) != isConst(expr.args[2]) && !Unit::isPointer(expr.type)) {
        Code& changeable = isConst(expr.args[1]) ? b : a;
        changeable = prefix(concat("(", m_unit.typeName(expr.type, true), ")"), changeable);
    }
    if (expr.type.isScalar() && a.dtype != b.dtype)
        balance(a, b, expr.type.dtype);
    const Precedence test = condition.precedence == Precedence::Bits ? Precedence::Unary : Precedence::Or;
    return {concat(operandText(condition, test), " ? ", operandText(a, Precedence::Or), " : ", b.text),
            Precedence::Conditional, a.dtype == b.dtype ? a.dtype : commonType(a.dtype, b.dtype),
            neverNegative(a) && neverNegative(b)};
}

Code ExpressionPrinter::cast(const Expr& expr)
{
    const DType to = expr.type.dtype;
    const Expr& operand = expr.args[0];
    Code a = value(operand);
    if (!expr.type.isScalar() || a.dtype == to || (isInteger(to) && fitsIn(a, to)) ||
        (a.dtype == DType::F32 && to == DType::F64))
        return a;
    if (a.dtype == DType::F16)
        a = converted(std::move(a), DType::F32);
    if (to == DType::Bool) {
        const Code zero = isComplex(a.dtype) ? call(scalarTypeName(a.dtype), "0") : integerLiteral(0);
        return infix(a, "!=", zero, Precedence::Comparison, to);
    }
    if (isFloat(a.dtype) && isInteger(to)) {
        if (ir::isConstantTree(operand) && !ir::foldedConstant(expr))
            a = hidden(a);
        if (promotesToInt(to))
            a = converted(std::move(a), DType::I32);
    } else if (isComplex(to) && !isComplex(a.dtype)) {
        a = converted(std::move(a), partType(to));
    } else if (to == DType::F16 && promotesToInt(a.dtype)) {
        a = converted(std::move(a), DType::I32);
    }
    return converted(std::move(a), to);
}

Code ExpressionPrinter::library(const Expr& expr)
{
    const ir::LibraryFunction* function = ir::findLibraryFunction(expr.text);
    if (!function)
        throw std::logic_error("no library function is named " + expr.text);
    if (expr.type.isTuple())
        return call(m_unit.tupleReturning(*function, expr.type), typedList(expr.args));
    const std::string name =
        function->cuda.starts_with("ks::") ? m_unit.helper(function->cuda.substr(4)) : std::string(function->cuda);
    const DType dtype = expr.type.dtype;
    Code result = call(name, typedList(expr.args), isWhole(dtype) ? integerResultType(name) : dtype);
    return result.dtype == DType::Bool ? result : converted(std::move(result), dtype);
}

Code ExpressionPrinter::functionCall(const Expr& expr)
{
    std::string arguments;
    for (const Expr& argument : expr.args) {
        if (!argument.type.isVoid())
            appendItem(arguments, assigned(argument));
    }
    return call(m_unit.functionName(expr.index), arguments, expr.type.isScalar() ? expr.type.dtype : DType::Record);
}

std::string ExpressionPrinter::tupleItems(const Expr& expr)
{
    std::string items;
    for (const Expr& item : expr.args) {
        // Braces refuse any conversion that might narrow, unless it is a constant's.
        const bool plain = !item.type.isScalar() || item.op == Op::Constant;
        appendItem(items, plain ? value(item).text : typed(item).text);
    }
    const bool nested = Unit::isUniform(expr.type) && !expr.type.items[0].isScalar();
    return nested ? concat("{{", items, "}}") : concat("{", items, "}");
}

Code ExpressionPrinter::tupleItem(const Expr& expr)
{
    const DType dtype = expr.type.isScalar() ? expr.type.dtype : DType::Record;
    const Code tuple = value(expr.args[0]);
    const std::string position = expr.op == Op::TupleAt ? value(expr.args[1]).text : std::to_string(expr.index);
    return postfix(tuple, Unit::isUniform(expr.args[0].type) ? concat("[", position, "]") : ".item" + position, dtype);
}
} // namespace ks::codegen
