#include "core/frontend/cuda/sketch_expressions.h"

#include "core/ir/build.h"

#include <algorithm>

namespace ks::cpp {
namespace {
using ir::Expr;
using ir::Op;

constexpr int kDeepestSketch = 100;
constexpr std::size_t kLongestSketchedExpression = 2000;

struct BinaryOperator {
    std::string_view text;
    int precedence = 0;
    Op op = Op::Add;
};
constexpr auto kBinaryOperators = std::to_array<BinaryOperator>({
    {"||", 1, Op::Or},
    {"&&", 2, Op::And},
    {"|", 3, Op::BitOr},
    {"^", 4, Op::BitXor},
    {"&", 5, Op::BitAnd},
    {"==", 6, Op::Equal},
    {"!=", 6, Op::NotEqual},
    {"<", 7, Op::Less},
    {">", 7, Op::Greater},
    {"<=", 7, Op::LessEqual},
    {">=", 7, Op::GreaterEqual},
    {"<<", 8, Op::ShiftLeft},
    {">>", 8, Op::ShiftRight},
    {"+", 9, Op::Add},
    {"-", 9, Op::Subtract},
    {"*", 10, Op::Multiply},
    {"/", 10, Op::Divide},
    {"%", 10, Op::Remainder},
});

const BinaryOperator* binaryOperator(std::string_view text)
{
    const auto* found = std::ranges::find(kBinaryOperators, text, &BinaryOperator::text);
    return found == kBinaryOperators.end() ? nullptr : found;
}

bool isIntegral(const Expr& value)
{
    return value.type.isScalar() && isWhole(value.type.dtype);
}

/// C's usual arithmetic conversions.
DType commonType(DType a, DType b)
{
    a = sizeOf(a) < 4 ? DType::I32 : a;
    b = sizeOf(b) < 4 ? DType::I32 : b;
    return sizeOf(a) != sizeOf(b) ? (sizeOf(a) > sizeOf(b) ? a : b) : isUnsigned(a) ? a : b;
}

Expr offsetPointer(Expr pointer, Expr offset)
{
    const ir::Type type = pointer.type;
    return ir::node(Op::Slice, type,
                    ir::operands(std::move(pointer), ir::cast(std::move(offset), DType::I64), ir::integer(INT64_MAX),
                                 ir::integer(1)));
}

Expr element(Expr pointer, Expr index)
{
    return ir::load(std::move(pointer), ir::operands(std::move(index)));
}

class ExpressionSketcher {
public:
    ExpressionSketcher(SketchScope& scope, TokenView tokens) : m_scope(scope), m_rest(tokens) {}

    Expr whole()
    {
        Expr value = assignment();
        while (accept(",")) {
            m_scope.emit(ir::evaluate(std::move(value)));
            value = assignment();
        }
        if (!m_rest.empty())
            throw BeyondSketch();
        return value;
    }

private:
    bool accept(std::string_view text)
    {
        const bool found = !m_rest.empty() && m_rest[0] == text;
        m_rest = m_rest.subspan(found ? 1 : 0);
        return found;
    }

    TokenView takeGroup()
    {
        const TokenView inside = insideGroup(m_rest, 0);
        m_rest = m_rest.subspan(afterGroup(m_rest, 0));
        return inside;
    }

    /// The next operator and its number of tokens. The scanner leaves each ">" alone.
    [[nodiscard]] std::pair<std::string, std::size_t> nextOperator() const
    {
        std::string text = m_rest.empty() ? "" : m_rest[0].text;
        std::size_t count = 1;
        for (; text.ends_with('>') && text != "->" && count < m_rest.size() && isOneOf(m_rest[count], {">", "="});
             ++count)
            text += m_rest[count].text;
        return {text, count};
    }

    Expr combine(Op op, Expr left, Expr right)
    {
        const ir::Type truth = ir::Type::scalar(DType::Bool);
        if (op == Op::And || op == Op::Or) {
            Expr first = sketchConversion(m_scope, std::move(left), truth);
            return ir::binary(op, std::move(first), sketchConversion(m_scope, std::move(right), truth));
        }
        if (op == Op::Add && right.type.isArray())
            std::swap(left, right);
        if (left.type.isArray() && !right.type.isArray() && (op == Op::Add || op == Op::Subtract)) {
            right = isIntegral(right) ? std::move(right) : opaqueValue(ir::Type::scalar(DType::I64), {right});
            return offsetPointer(std::move(left),
                                 op == Op::Add ? std::move(right) : ir::unary(Op::Negate, ir::cast(right, DType::I64)));
        }
        if (!isIntegral(left) || !isIntegral(right))
            return opaqueValue(ir::isComparison(op) ? truth : ir::Type::scalar(DType::F64),
                               ir::operands(std::move(left), std::move(right)));
        const bool shifts = op == Op::ShiftLeft || op == Op::ShiftRight;
        const DType type = commonType(left.type.dtype, shifts ? left.type.dtype : right.type.dtype);
        return ir::binary(op, ir::cast(std::move(left), type), ir::cast(std::move(right), type));
    }

    void assignTo(const Expr& place, Expr value)
    {
        if (place.op == Op::Variable) {
            m_scope.emit(ir::assign(place.index, sketchConversion(m_scope, std::move(value), place.type)));
        } else if (place.op == Op::Load) {
            m_scope.emit(ir::store(place.args[0], {place.args[1]}, std::move(value)));
            m_scope.block->back().span = place.span;
        } else if (place.op == Op::Library && place.text == "." && place.args[0].op == Op::Load) {
            assignTo(place.args[0], std::move(value));
        } else {
            m_scope.emit(
                ir::evaluate(opaqueValue({}, {place, sketchConversion(m_scope, std::move(value), place.type)})));
        }
    }

    Expr assignment()
    {
        const SketchLevel level(m_scope);
        Expr left = binary(1);
        if (accept("?")) {
            Expr condition = sketchConversion(m_scope, std::move(left), ir::Type::scalar(DType::Bool));
            Expr first = assignment();
            if (!accept(":"))
                throw BeyondSketch();
            Expr second = assignment();
            const ir::Type type = isIntegral(first) && isIntegral(second)
                                      ? ir::Type::scalar(commonType(first.type.dtype, second.type.dtype))
                                  : isIntegral(first) ? second.type
                                                      : first.type;
            first = sketchConversion(m_scope, std::move(first), type);
            return ir::select(std::move(condition), std::move(first),
                              sketchConversion(m_scope, std::move(second), type));
        }
        const auto [text, count] = nextOperator();
        if (!text.ends_with('='))
            return left;
        m_rest = m_rest.subspan(count);
        const BinaryOperator* update = binaryOperator(std::string_view(text).substr(0, text.size() - 1));
        Expr right = assignment();
        assignTo(left, update != nullptr ? combine(update->op, left, std::move(right)) : std::move(right));
        return left.op == Op::Variable ? left : opaqueValue();
    }

    Expr binary(int least)
    {
        Expr left = unary();
        while (true) {
            const auto [text, count] = nextOperator();
            const BinaryOperator* found = binaryOperator(text);
            if (found == nullptr || found->precedence < least)
                return left;
            m_rest = m_rest.subspan(count);
            Expr right = binary(found->precedence + 1);
            left = combine(found->op, std::move(left), std::move(right));
        }
    }

    /// The type that the tokens name, if they are a type and nothing else.
    [[nodiscard]] std::optional<Type> typeIn(TokenView tokens, bool mayBeUnknown) const
    {
        const auto isPart = [this](const Token& token) {
            return (token.isWord() && m_scope.find(token.text) < 0) || isOneOf(token, {"*", "::"});
        };
        if (tokens.empty() || !tokens[0].isWord() || !std::ranges::all_of(tokens, isPart))
            return std::nullopt;
        const Declarator read = m_scope.file.types().read(tokens);
        const bool isKnown = read.type.element || tokens.back() == "*";
        return read.name == nullptr && (isKnown || mayBeUnknown) ? std::optional(read.type) : std::nullopt;
    }

    /// A pointer of another type counts its elements differently, so how far it may reach is not known.
    Expr castTo(const Type& type, Expr value)
    {
        if (type.pointers == 0 || !value.type.isArray())
            return sketchConversion(m_scope, std::move(value), sketchType(type));
        return ir::node(Op::Reinterpret, sketchType(type),
                        ir::operands(std::move(value), ir::integer(0), opaqueValue(ir::Type::scalar(DType::I64))));
    }

    Expr unary()
    {
        const SketchLevel level(m_scope);
        if (m_rest.empty())
            throw BeyondSketch();
        const Token& token = m_rest[0];
        if (token == "(") {
            const std::size_t after = afterGroup(m_rest, 0);
            const bool operandFollows =
                after < m_rest.size() && (m_rest[after].kind != Token::Kind::Symbol || m_rest[after] == "(");
            if (const std::optional<Type> type = typeIn(insideGroup(m_rest, 0), operandFollows)) {
                (void)takeGroup();
                return castTo(*type, unary());
            }
        }
        if (!isOneOf(token, {"+", "-", "!", "~", "*", "&", "++", "--"}))
            return postfix(primary());
        m_rest = m_rest.subspan(1);
        Expr operand = unary();
        if (token == "++" || token == "--")
            assignTo(operand, combine(token == "++" ? Op::Add : Op::Subtract, operand, ir::integer(1, DType::I32)));
        if (token == "!")
            return ir::unary(Op::Not, sketchConversion(m_scope, std::move(operand), ir::Type::scalar(DType::Bool)));
        if (token == "-")
            return combine(Op::Subtract, ir::integer(0, DType::I32), std::move(operand));
        if (token == "*")
            return operand.type.isArray() ? element(std::move(operand), ir::integer(0)) : opaqueValue();
        if (token == "&")
            return addressOf(std::move(operand));
        return token == "~" ? opaqueValue(operand.type, {operand}) : operand;
    }

    Expr addressOf(Expr place)
    {
        if (place.op == Op::Library && place.text == ".")
            return addressOf(std::move(place.args[0]));
        if (place.op == Op::Variable)
            assignTo(place, opaqueValue(place.type));
        return place.op == Op::Load ? offsetPointer(std::move(place.args[0]), std::move(place.args[1])) : opaqueValue();
    }

    Expr postfix(Expr value)
    {
        while (!m_rest.empty()) {
            const Token& token = m_rest[0];
            if (token == "[") {
                Expr index = sketchExpression(m_scope, takeGroup());
                index = isIntegral(index) ? std::move(index) : opaqueValue(ir::Type::scalar(DType::I64), {index});
                if (!value.type.isArray())
                    m_scope.emit(ir::evaluate(opaqueValue({}, {value, index})));
                value = value.type.isArray() ? element(std::move(value), std::move(index)) : opaqueValue();
            } else if (isOneOf(token, {".", "->"}) && m_rest.size() > 1) {
                m_rest = m_rest.subspan(2);
                value = opaqueValue(ir::Type::scalar(DType::F64),
                                    {value.type.isArray() ? element(value, ir::integer(0)) : value});
                value.text = ".";
            } else if (token == "(") {
                value = opaqueValue(ir::Type::scalar(DType::F64), {value, call("", token.span)});
            } else if (accept("++") || accept("--")) {
                const int old = ir::addVariable(m_scope.function, "old", value.type, true);
                m_scope.emit(ir::assign(old, value));
                assignTo(value, combine(token == "++" ? Op::Add : Op::Subtract, value, ir::integer(1, DType::I32)));
                value = ir::variable(m_scope.function, old);
            } else {
                break;
            }
        }
        return value;
    }

    Expr call(const std::string& name, const SourceSpan& span)
    {
        std::vector<Expr> arguments;
        for (const TokenView argument : splitAt(takeGroup(), ",", false))
            arguments.push_back(sketchExpression(m_scope, argument));
        if ((name == "min" || name == "max") && arguments.size() == 2)
            return combine(name == "min" ? Op::Minimum : Op::Maximum, arguments[0], arguments[1]);
        const bool takesPointer = !arguments.empty() && arguments[0].type.isArray();
        if (takesPointer && name.starts_with("__ld"))
            return element(arguments[0], ir::integer(0));
        if (takesPointer && name.starts_with("atomic")) {
            const ir::Type type = ir::Type::scalar(arguments[0].type.dtype);
            arguments.insert(arguments.begin() + 1, ir::integer(0));
            const int old = ir::addVariable(m_scope.function, "old", type, true);
            Expr atomic = ir::node(Op::Atomic, type, std::move(arguments));
            atomic.span = span;
            m_scope.emit(ir::assign(old, std::move(atomic)));
            return ir::variable(m_scope.function, old);
        }
        // The function may write anywhere through a pointer, and may change whatever it takes by reference.
        const bool takesReferences = m_scope.file.takesReferences(name);
        Expr result = opaqueValue(ir::Type::scalar(DType::F64), arguments);
        result.span = span;
        for (const Expr& argument : arguments) {
            if (argument.type.isArray())
                assignTo(element(argument, opaqueValue(ir::Type::scalar(DType::I64), {result})), opaqueValue());
            else if (takesReferences && (argument.op == Op::Variable || argument.op == Op::Load))
                assignTo(argument, result);
        }
        return result;
    }

    static Expr number(const Token& token)
    {
        const std::optional<std::int64_t> value = evaluate({&token, 1}, {});
        if (!value)
            return opaqueValue();
        const std::string suffix = token.text.substr(token.text.find_last_not_of("uUlL") + 1);
        const bool isUnsigned = suffix.find_first_of("uU") != std::string::npos;
        const bool isLong =
            suffix.find_first_of("lL") != std::string::npos || *value > (isUnsigned ? UINT32_MAX : INT32_MAX);
        return ir::integer(*value, isLong       ? (isUnsigned ? DType::U64 : DType::I64)
                                   : isUnsigned ? DType::U32
                                                : DType::I32);
    }

    Expr position(const Token& name)
    {
        if (m_rest.size() < 2 || m_rest[0] != "." || !isOneOf(m_rest[1], {"x", "y", "z"}))
            throw BeyondSketch();
        const ir::Special first = name == "threadIdx"  ? ir::Special::ThreadX
                                  : name == "blockIdx" ? ir::Special::BlockX
                                  : name == "blockDim" ? ir::Special::BlockDimX
                                                       : ir::Special::GridDimX;
        const int axis = m_rest[1].text[0] - 'x';
        m_rest = m_rest.subspan(2);
        return ir::cast(ir::special(static_cast<ir::Special>(static_cast<int>(first) + axis)), DType::U32);
    }

    Expr named(const Token& first)
    {
        if (const int variable = m_scope.find(first.text); variable >= 0)
            return ir::variable(m_scope.function, variable);
        if (isOneOf(first, {"threadIdx", "blockIdx", "blockDim", "gridDim"}))
            return position(first);
        const Token* name = &first;
        for (; m_rest.size() > 1 && m_rest[0] == "::"; m_rest = m_rest.subspan(2))
            name = &m_rest[1];
        std::optional<std::int64_t> value = *name == "warpSize" ? 32 : m_scope.templateValues(name->text);
        value = value ? value : evaluate({name, 1}, m_scope.file.types().constants());
        if (value)
            return ir::integer(*value, *value == static_cast<std::int32_t>(*value) ? DType::I32 : DType::I64);
        std::optional<Type> type = typeIn({name, 1}, false);
        if (const std::size_t after = !m_rest.empty() && m_rest[0] == "<" ? afterGroup(m_rest, 0) : 0;
            after > 0 && after < m_rest.size() && m_rest[after] == "(") {
            const TokenView arguments = takeGroup();
            type = name->text.ends_with("_cast") ? typeIn(arguments, true).value_or(Type()) : type;
        }
        if (m_rest.empty() || m_rest[0] != "(")
            return opaqueValue();
        if (*name == "sizeof") {
            const std::optional<Type> measured = typeIn(takeGroup(), false);
            return measured && measured->pointers == 0 && measured->element
                       ? ir::integer(measured->element->size(), DType::U64)
                       : opaqueValue(ir::Type::scalar(DType::U64));
        }
        return type && !insideGroup(m_rest, 0).empty() ? castTo(*type, sketchExpression(m_scope, takeGroup()))
                                                       : call(name->text, mainFileSpan(name));
    }

    Expr primary()
    {
        const Token& token = m_rest[0];
        if (token == "(")
            return sketchExpression(m_scope, takeGroup());
        if (token == "{")
            return call("", {});
        if (token.kind == Token::Kind::Symbol)
            throw BeyondSketch();
        m_rest = m_rest.subspan(1);
        Expr value = token.isWord() ? named(token) : token.kind == Token::Kind::Number ? number(token) : opaqueValue();
        value.span = mainFileSpan(&token);
        return value;
    }

    SketchScope& m_scope;
    TokenView m_rest;
};
} // namespace

ir::Type sketchType(const Type& type)
{
    const DType dtype =
        type.element && isWhole(type.element->dtype) && type.pointers < 2 ? type.element->dtype : DType::F64;
    return type.pointers > 0 ? ir::Type::array(dtype, 1) : ir::Type::scalar(dtype);
}

int SketchScope::find(const std::string& name) const
{
    const auto found = std::find_if(names.rbegin(), names.rend(), [&](const auto& each) { return each.first == name; });
    return found == names.rend() ? -1 : found->second;
}

SketchLevel::SketchLevel(SketchScope& scope) : m_scope(scope)
{
    if (scope.depth == kDeepestSketch)
        throw BeyondSketch();
    ++scope.depth;
}

Expr opaqueValue(ir::Type type, std::vector<Expr> operands)
{
    return ir::node(Op::Library, std::move(type), std::move(operands));
}

Expr sketchConversion(SketchScope& scope, Expr value, const ir::Type& type)
{
    if (value.type.isArray() && type.isArray())
        return value;
    // Where a pointer goes from here is lost, so it is taken to be written through.
    if (value.type.isArray() && !type.is(DType::Bool))
        scope.emit(ir::store(value, {opaqueValue(ir::Type::scalar(DType::I64))}, opaqueValue()));
    if (type.isArray()) {
        scope.emit(ir::evaluate(std::move(value)));
        return ir::node(Op::Allocate, type, {opaqueValue(ir::Type::scalar(DType::I64))});
    }
    const bool isPlain = isIntegral(value) && type.isScalar() && isWhole(type.dtype);
    return isPlain ? ir::cast(std::move(value), type.dtype) : opaqueValue(type, ir::operands(std::move(value)));
}

Expr sketchExpression(SketchScope& scope, TokenView tokens)
{
    if (tokens.size() > kLongestSketchedExpression)
        throw BeyondSketch();
    return ExpressionSketcher(scope, tokens).whole();
}
} // namespace ks::cpp
