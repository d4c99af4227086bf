// Python's builtins and the `operator` module.
#include "core/base/codes.h"
#include "core/frontend/python/sema/body/advice.h"
#include "core/frontend/python/sema/body/arrays.h"
#include "core/frontend/python/sema/body/calls.h"
#include "core/frontend/python/sema/body/meanings.h"
#include "core/frontend/python/sema/body/operators.h"
#include "core/frontend/python/sema/body/sequence.h"
#include "core/frontend/python/sema/intrinsics/intrinsic.h"

#include <algorithm>
#include <cmath>

namespace ks::sema {
namespace {
bool isArrayValue(const Value& value)
{
    return value.isRuntimeArray() || value.is(Value::Kind::Array);
}

Value builtinInt(Emitter& out, std::vector<Value>& given)
{
    const DType dtype = out.dtypeOf(given[0]);
    return isInteger(dtype) && !out.rules().builtinsAreNumpy ? std::move(given[0])
                                                             : explicitCast(out, std::move(given[0]), DType::I64);
}

Value builtinFloat(Emitter& out, std::vector<Value>& given)
{
    if (const std::string& text = given[0].text;
        given[0].is(Value::Kind::Text) && (text.ends_with("inf") || text == "nan"))
        return Value::of(Number::ofFloat(std::strtod(text.c_str(), nullptr)));
    if (isFloat(out.dtypeOf(given[0])) && !out.rules().builtinsAreNumpy)
        return std::move(given[0]);
    const bool whole = isWhole(out.dtypeOf(given[0]));
    Value result = Value::runtime(out.lowerAs(std::move(given[0]), DType::F64));
    result.provenance.literal = whole && !out.rules().builtinsAreNumpy ? out.span : SourceSpan{};
    return result;
}

Value builtinComplex(Emitter& out, std::vector<Value>& given)
{
    const DType first = out.dtypeOf(given[0]);
    if (given[1].is(Value::Kind::None))
        return explicitCast(out, std::move(given[0]), partType(first) == DType::F32 ? DType::C64 : DType::C128);
    const DType part = first == DType::F32 && out.dtypeOf(given[1]) == DType::F32 ? DType::F32 : DType::F64;
    return Value::runtime(
        ir::node(ir::Op::MakeComplex, ir::Type::scalar(promoteTypes(part, DType::C64)),
                 ir::operands(out.lowerAs(std::move(given[0]), part), out.lowerAs(std::move(given[1]), part))));
}

Value builtinRound(Emitter& out, std::vector<Value>& given)
{
    const DType dtype = out.dtypeOf(given[0]);
    const bool toWhole = given[1].is(Value::Kind::None);
    if (isWhole(dtype) && (toWhole || given[1].integer() >= 0))
        return explicitCast(out, std::move(given[0]), DType::I64);
    if (toWhole)
        return Value::runtime(ir::cast(
            realFunction("rint", ir::operands(out.lowerAs(given[0], higherRanked(partType(dtype), DType::F32)))),
            DType::I64));
    Value digits = Value::runtime(ir::cast(out.lowerInteger(std::move(given[1])), DType::I64));
    return explicitCast(out,
                        callSupport(out, "round_to_digits",
                                    {Value::runtime(out.lowerAs(std::move(given[0]), DType::F64)), std::move(digits)}),
                        dtype);
}

bool mayBeNan(Emitter& out, const Value& value)
{
    return value.is(Value::Kind::Number) ? std::isnan(value.number.real) : isFloat(out.dtypeOf(value));
}

/// Python's rule: the later operand wins only if it compares better, so a NaN stays if it comes first.
Value laterIfBetter(Emitter& out, ir::Op op, Value best, Value item)
{
    if (!mayBeNan(out, best) || !mayBeNan(out, item)) {
        const bool nanWins = mayBeNan(out, best);
        return extremum(out, op, std::move(best), std::move(item), nanWins);
    }
    out.share(best);
    out.share(item);
    Value result = extremum(out, op, std::move(best), std::move(item), false);
    const std::vector<ir::Expr> sides = std::move(result.expr->args);
    result.expr = ir::select(ir::binary(op == ir::Op::Minimum ? ir::Op::Less : ir::Op::Greater, sides[1], sides[0]),
                             sides[1], sides[0]);
    return result;
}

Value builtinExtremum(Emitter& out, std::vector<Value>& given, ir::Op op)
{
    if (given.size() == 1 && isArrayValue(given[0]))
        return foldElements(out, given[0], op == ir::Op::Minimum ? "min" : "max", Value::none(), false);
    // Numba calls fmin and fmax for exactly two floats.
    const bool skipsNan = given.size() == 2 && isFloat(out.dtypeOf(given[0])) && isFloat(out.dtypeOf(given[1]));
    std::vector<Value> items =
        given.size() == 1 ? out.tupleItems(given[0]).value_or(std::vector<Value>{}) : std::move(given);
    if (items.empty() || items.size() > 256)
        out.refuse(codes::kBadCall, "min() and max() need from 2 to 256 numbers, a tuple or an array",
                   "pass one of those");
    Value result = std::move(items[0]);
    for (Value& item : std::span(items).subspan(1)) {
        const std::optional<std::int64_t> both[] = {result.integer(), item.integer()};
        result = out.rules().builtinsAreNumpy || skipsNan
                     ? extremum(out, op, std::move(result), std::move(item), out.rules().builtinsAreNumpy)
                     : laterIfBetter(out, op, std::move(result), std::move(item));
        if (both[0] && both[1] && isInteger(out.dtypeOf(result)))
            result.known = std::make_shared<Value>(
                Value::ofInteger(op == ir::Op::Minimum ? std::min(*both[0], *both[1]) : std::max(*both[0], *both[1])));
    }
    return result;
}

Value builtinSum(Emitter& out, std::vector<Value>& given)
{
    Value total = given[1].is(Value::Kind::None) ? Value::ofInteger(0) : std::move(given[1]);
    auto items = out.tupleItems(given[0]);
    if (!items || items->size() > 256)
        return foldElements(out, given[0], "+", total, false);
    for (Value& item : *items)
        total = binaryOperator(out, "+", std::move(total), std::move(item));
    return total;
}

Value builtinTruthFold(Emitter& out, const Value& items, bool all)
{
    const auto parts = out.tupleItems(items);
    if (!parts || parts->size() > 256)
        return foldElements(out, items, all ? "and" : "or", Value::ofBool(all), false);
    ir::Expr result = ir::boolean(all);
    for (const Value& part : *parts)
        result = logical(all ? ir::Op::And : ir::Op::Or, std::move(result), out.truth(part));
    return Value::runtime(std::move(result));
}

Value builtinLen(Emitter& out, std::vector<Value>& given)
{
    if (!meaningOf(given[0]).empty())
        return stringLength(out, given[0]);
    if (given[0].is(Value::Kind::Array) && given[0].array->elements.empty() && !given[0].array->lost)
        return Value::ofInteger(given[0].array->shape.at(0));
    if (const auto items = out.tupleItems(given[0]))
        return Value::ofInteger(items->size());
    if (!isArrayValue(given[0]) || out.typeOf(given[0])->rank == 0)
        return Value::runtime(sequenceOf(out, std::move(given[0]), [](Value&) {}).length);
    return extentOf(out, out.lower(std::move(given[0])), 0);
}

Value builtinRange(Emitter& out, std::vector<Value>& given)
{
    if (given[1].is(Value::Kind::None))
        given[1] = std::exchange(given[0], Value::ofInteger(0));
    if (given[2].is(Value::Kind::None))
        given[2] = Value::ofInteger(1);
    // Numba cuts a float down to an integer here, where Python would refuse it.
    for (Value& bound : std::span(given).first(3)) {
        if (out.dialect() != Dialect::Numba || !bound.isScalar() || !isFloat(out.dtypeOf(bound)))
            continue;
        const SourceSpan span = bound.span;
        if (!bound.expr || bound.expr->op != ir::Op::Library)
            out.report(out.diagnostic(Severity::Warning, span, codes::kFloatRange,
                                      "this bound of range() is a float, and loses its fraction",
                                      "convert it with int(), or give the argument an integer type"));
        bound = Value::runtime(out.lowerAs(std::move(bound), DType::I64));
        bound.span = span;
    }
    if (given.size() > 3 && given[3].is(Value::Kind::None))
        given.pop_back();
    if (given.size() > 3) {
        const std::int64_t count = requireConstant(out, given[3]);
        given[3] = Value::ofText(given[3].number.dtype == DType::Bool && count != 0
                                     ? "unroll"
                                     : "unroll " + std::to_string(std::clamp<std::int64_t>(count, 1, 1 << 16)));
    }
    return Value::object("range", std::move(given));
}

bool isInstance(Emitter& out, const Value& value, const Value& classes)
{
    if (classes.is(Value::Kind::Tuple))
        return std::any_of(classes.items.begin(), classes.items.end(),
                           [&](const Value& item) { return isInstance(out, value, item); });
    const auto type = out.typeOf(value).value_or(ir::Type{});
    if (classes.is(Value::Kind::Type) && classes.elementType())
        return type.is(classes.elementType()->dtype);
    const bool scalar = type.isScalar();
    const std::pair<std::string_view, bool> answers[] = {{"int", scalar && isInteger(type.dtype)},
                                                         {"float", scalar && isFloat(type.dtype)},
                                                         {"complex", scalar && isComplex(type.dtype)},
                                                         {"bool", type.is(DType::Bool)},
                                                         {"tuple", type.isTuple()},
                                                         {"np.ndarray", type.isArray()}};
    for (const auto& [name, answer] : answers) {
        if (classes.is(Value::Kind::Symbol) && classes.text == name)
            return answer;
    }
    out.refuseValue(classes, "a dtype, int, float, complex, bool, tuple or np.ndarray");
}

/// Builds the format of one print. A bool is spelled by branching, so that the line is still written at once.
class Printer {
public:
    explicit Printer(Emitter& out) : m_out(out) {}

    void add(Value value)
    {
        if (value.is(Value::Kind::Text) || value.is(Value::Kind::None)) {
            addText(value.is(Value::Kind::Text) ? value.text : "None");
        } else if (value.isObject("f-string")) {
            for (Value& part : value.items.editEach())
                add(std::move(part));
        } else if (auto items = m_out.tupleItems(value)) {
            addText("(");
            for (Value& item : *items) {
                addText(&item == items->data() ? "" : ", ");
                add(std::move(item));
            }
            addText(items->size() == 1 ? ",)" : ")");
        } else if (isComplex(m_out.dtypeOf(value))) {
            m_out.share(value);
            add(Value::object("f-string", {Value::ofText("complex("), attribute(m_out, value, "real"),
                                           Value::ofText(", "), attribute(m_out, value, "imag"), Value::ofText(")")}));
        } else {
            m_pieces.push_back(Value::runtime(m_out.share(m_out.lower(std::move(value)))));
        }
    }

    void addText(const std::string& text) { m_pieces.push_back(Value::ofText(text)); }

    void finish() { emitFrom(0, {.op = ir::Op::Print}, 0); }

private:
    static constexpr int kMaxBranches = 3;
    static constexpr std::size_t kMaxOperands = 32; ///< CUDA's printf takes no more.

    void emitFrom(std::size_t next, ir::Expr print, int branches)
    {
        for (; next < m_pieces.size(); ++next) {
            const Value& piece = m_pieces[next];
            if (piece.is(Value::Kind::Text)) {
                for (const char letter : piece.text)
                    print.text.append(letter == '{' ? 2 : 1, letter);
            } else if (piece.expr->type.is(DType::Bool) && branches < kMaxBranches) {
                const auto spelled = [&](const char* word) {
                    ir::Expr extended = print;
                    extended.text += word;
                    return m_out.capture([&] { emitFrom(next + 1, std::move(extended), branches + 1); });
                };
                return m_out.emit(ir::ifElse(*piece.expr, spelled("True"), spelled("False")));
            } else {
                if (print.args.size() == kMaxOperands)
                    m_out.effect(std::exchange(print, {.op = ir::Op::Print}));
                print.text += "{}";
                print.args.push_back(piece.expr->type.is(DType::Bool) ? ir::cast(*piece.expr, DType::I32)
                                                                      : *piece.expr);
            }
        }
        m_out.effect(std::move(print));
    }

    Emitter& m_out;
    std::vector<Value> m_pieces;
};

Value builtinPrint(Emitter& out, std::vector<Value>& given)
{
    Printer printer(out);
    for (Value& value : given) {
        printer.addText(&value == given.data() ? "" : " ");
        printer.add(std::move(value));
    }
    printer.addText("\n");
    printer.finish();
    return Value::none();
}

void addOperatorModule(IntrinsicTable& table)
{
    static constexpr std::pair<const char*, const char*> binaries[] = {{"add iadd", "+"},
                                                                       {"sub isub", "-"},
                                                                       {"mul imul", "*"},
                                                                       {"truediv itruediv", "/"},
                                                                       {"floordiv ifloordiv", "//"},
                                                                       {"mod imod", "%"},
                                                                       {"pow ipow", "**"},
                                                                       {"and_ iand", "&"},
                                                                       {"or_ ior", "|"},
                                                                       {"xor ixor", "^"},
                                                                       {"lshift ilshift", "<<"},
                                                                       {"rshift irshift", ">>"}};
    static constexpr std::pair<const char*, const char*> comparisons[] = {{"eq", "=="}, {"ne", "!="}, {"lt", "<"},
                                                                          {"le", "<="}, {"gt", ">"},  {"ge", ">="}};
    static constexpr std::pair<const char*, const char*> unaries[] = {
        {"neg", "-"}, {"pos", "+"}, {"invert", "~"}, {"not_", "not"}};
    for (const auto& entry : binaries)
        table.add("operator.", entry.first, "a, b", [op = entry.second](Emitter& out, auto& given) {
            return binaryOperator(out, op, given[0], given[1]);
        });
    for (const auto& entry : comparisons)
        table.add("operator.", entry.first, "a, b",
                  [op = entry.second](Emitter& out, auto& given) { return comparison(out, op, given[0], given[1]); });
    for (const auto& entry : unaries)
        table.add("operator.", entry.first, "a",
                  [op = entry.second](Emitter& out, auto& given) { return unaryOperator(out, op, given[0]); });
}
} // namespace

Value absoluteValue(Emitter& out, Value value)
{
    const DType dtype = out.dtypeOf(value);
    if (dtype == DType::Bool || isUnsigned(dtype))
        return value;
    if (out.rules().computesAsCpp && value.nominal && isInteger(dtype)) // Of the C int behind an 8- or 16-bit result.
        return Value::runtime(ir::cast(ir::unary(ir::Op::Abs, std::move(*value.expr)), dtype));
    const Provenance provenance = adviseOnOperands(out, {&value}, dtype);
    ir::Expr operand = out.lower(std::move(value));
    if (isComplex(dtype))
        operand = out.share(std::move(operand));
    Value result =
        Value::runtime(isComplex(dtype) ? realFunction("hypot", ir::operands(ir::unary(ir::Op::RealPart, operand),
                                                                             ir::unary(ir::Op::ImagPart, operand)))
                                        : ir::unary(ir::Op::Abs, std::move(operand)));
    result.provenance = provenance;
    return result;
}

Value conjugateOf(Emitter& out, Value value)
{
    if (!isComplex(out.dtypeOf(value)))
        return value;
    const ir::Expr z = out.share(out.lower(std::move(value)));
    return Value::runtime(ir::node(
        ir::Op::MakeComplex, z.type,
        ir::operands(ir::unary(ir::Op::RealPart, z), ir::unary(ir::Op::Negate, ir::unary(ir::Op::ImagPart, z)))));
}

void addBuiltins(IntrinsicTable& table)
{
    table.add("", "abs operator.abs", "x",
              [](Emitter& out, auto& given) { return absoluteValue(out, std::move(given[0])); });
    table.add("", "bool operator.truth", "x",
              [](Emitter& out, auto& given) { return Value::runtime(out.truth(std::move(given[0]))); });
    table.add("", "int", "x", builtinInt);
    table.add("", "float", "x", builtinFloat);
    table.add("", "complex", "real, imag=", builtinComplex);
    table.add("", "round", "number, ndigits=", builtinRound);
    table.add("", "min", "*values",
              [](Emitter& out, auto& given) { return builtinExtremum(out, given, ir::Op::Minimum); });
    table.add("", "max", "*values",
              [](Emitter& out, auto& given) { return builtinExtremum(out, given, ir::Op::Maximum); });
    table.add("", "sum", "iterable, start=", builtinSum);
    table.add("", "all", "iterable", [](Emitter& out, auto& given) { return builtinTruthFold(out, given[0], true); });
    table.add("", "any", "iterable", [](Emitter& out, auto& given) { return builtinTruthFold(out, given[0], false); });
    table.add("", "pow", "base, exp",
              [](Emitter& out, auto& given) { return binaryOperator(out, "**", given[0], given[1]); });
    table.add("", "divmod", "a, b", [](Emitter& out, auto& given) {
        out.share(given[0]);
        out.share(given[1]);
        return Value::tuple(
            {binaryOperator(out, "//", given[0], given[1]), binaryOperator(out, "%", given[0], given[1])});
    });
    table.add("", "len", "sequence", builtinLen);
    table.add("", "range", "start, stop=, step=", builtinRange);
    table.add("", "jit.range", "start, stop=, step=, unroll=", builtinRange);
    table.add("", "enumerate", "iterable, start=", [](Emitter&, auto& given) {
        return Value::object("enumerate", {given[0], given[1].is(Value::Kind::None) ? Value::ofInteger(0) : given[1]});
    });
    table.add("", "tuple", "items", [](Emitter& out, auto& given) {
        const auto items = out.tupleItems(given[0]);
        if (!items)
            out.refuseValue(given[0], "a tuple");
        return Value::tuple(*items);
    });
    table.add("", "zip", "first, *others", [](Emitter&, auto& given) { return Value::object("zip", given); });
    table.add("", "reversed", "sequence", [](Emitter&, auto& given) { return Value::object("reversed", given); });
    table.add("", "numba.literal_unroll numba.literally", "value", [](Emitter&, auto& given) { return given[0]; });
    table.add("", "type numba.typeof", "x",
              [](Emitter& out, auto& given) { return Value::ofType(out.dtypeOf(given[0])); });
    table.add("", "isinstance", "x, types",
              [](Emitter& out, auto& given) { return Value::ofBool(isInstance(out, given[0], given[1])); });
    table.add("", "print", "*values", builtinPrint);
    table.add("", "number.conjugate", "self",
              [](Emitter& out, auto& given) { return conjugateOf(out, std::move(given[0])); });
    addOperatorModule(table);
}
} // namespace ks::sema
