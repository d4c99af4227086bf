#include "core/frontend/python/sema/value.h"

#include "core/frontend/python/sema/scope.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>
#include <tuple>

namespace ks::sema {
Items::Items(std::vector<Value> values)
{
    if (!values.empty())
        edit() = std::move(values);
}

Items::Items(std::initializer_list<Value> values) : Items(std::vector(values)) {}

const std::vector<Value>& Items::all() const
{
    static const std::vector<Value> none;
    return m_storage ? m_storage->values : none;
}

bool Items::areConstant() const
{
    using Answer = Storage::Answer;
    if (m_storage && m_storage->constant == Answer::NotAsked)
        m_storage->constant = std::ranges::all_of(*this, &Value::isConstant) ? Answer::Yes : Answer::No;
    return !m_storage || m_storage->constant == Answer::Yes;
}

std::vector<Value>& Items::edit()
{
    if (m_storage.use_count() != 1) {
        auto own = std::make_shared<Storage>();
        own->values = all();
        m_storage = std::move(own);
    }
    m_storage->constant.store(Storage::Answer::NotAsked, std::memory_order_relaxed);
    return m_storage->values;
}

std::span<Value> Items::editEach()
{
    return empty() ? std::span<Value>() : edit();
}

void Items::add(Value value)
{
    edit().push_back(std::move(value));
}

void Items::addAll(const std::vector<Value>& values)
{
    if (values.empty())
        return;
    std::vector<Value>& own = edit();
    own.insert(own.end(), values.begin(), values.end());
}

Value Value::ofType(DeclaredType type)
{
    return {.kind = Kind::Type, .type = std::make_shared<DeclaredType>(std::move(type))};
}

Value Value::symbol(std::string path, std::vector<Value> bound)
{
    return {.kind = Kind::Symbol, .text = std::move(path), .items = std::move(bound)};
}

Value Value::object(std::string name, std::vector<Value> items)
{
    return {.kind = Kind::Object, .text = std::move(name), .items = std::move(items)};
}

Value Value::runtime(ir::Expr expr)
{
    const SourceSpan span = expr.span;
    return {.kind = Kind::Runtime, .expr = std::move(expr), .span = span};
}

bool Value::isConstant() const
{
    return kind != Kind::Unknown && kind != Kind::Runtime && items.areConstant();
}

std::optional<std::int64_t> Value::integer() const
{
    if (kind == Kind::Runtime && known)
        return known->integer();
    if (kind != Kind::Number || !number.isWhole() || !fitsIn(number.integer, DType::I64))
        return std::nullopt;
    return static_cast<std::int64_t>(number.integer);
}

std::optional<bool> Value::truth() const
{
    switch (kind) {
    case Kind::Unknown:
    case Kind::Runtime:
    case Kind::Array:
    case Kind::Symbol:
    case Kind::Object: return std::nullopt;
    case Kind::None: return false;
    case Kind::Number: return number.isTrue();
    case Kind::Text: return !text.empty();
    case Kind::Tuple:
    case Kind::Dict: return !items.empty();
    default: return true;
    }
}

std::optional<ElementType> Value::elementType() const
{
    if (kind == Kind::Type && type && type->rank < 0)
        return type->element;
    const std::optional<DType> dtype = kind == Kind::Text || kind == Kind::Symbol ? parseDType(text) : std::nullopt;
    return dtype ? std::optional(ElementType{*dtype}) : std::nullopt;
}

std::string Assumption::text() const
{
    return fmt::format("it depends on line {}, where {}", span.line, reason);
}

bool Assumption::operator<(const Assumption& other) const
{
    return std::tie(span.file, span.line, reason) < std::tie(other.span.file, other.span.line, other.reason);
}

std::uint32_t identityOf(const Value& value)
{
    if (value.array)
        return (value.array->base ? value.array->base : value.array)->identity;
    return value.is(Value::Kind::Namespace) ? value.scope->identity : value.identity;
}

bool isCompiled(const Value& value)
{
    return value.is(Value::Kind::Function) && value.function->decoration.role != Decoration::Role::Plain;
}

bool sameNumber(const Number& a, const Number& b)
{
    const auto bits = [](double part) { return std::bit_cast<std::uint64_t>(part); };
    return a.dtype == b.dtype && a.python == b.python && a.integer == b.integer && bits(a.real) == bits(b.real) &&
           bits(a.imag) == bits(b.imag);
}

bool sameConstant(const Value& a, const Value& b)
{
    if (a.kind != b.kind || a.is(Value::Kind::Unknown))
        return false;
    if (a.is(Value::Kind::Number))
        return sameNumber(a.number, b.number);
    if (a.is(Value::Kind::Runtime))
        return a.expr->op == b.expr->op && a.expr->index == b.expr->index &&
               (a.expr->op == ir::Op::StaticArray || a.expr->op == ir::Op::Variable);
    if (a.is(Value::Kind::Array))
        return a.array == b.array;
    return a.text == b.text && a.function == b.function && a.scope == b.scope &&
           (a.type && b.type ? *a.type == *b.type : a.type == b.type) &&
           std::equal(a.items.begin(), a.items.end(), b.items.begin(), b.items.end(), sameConstant);
}

std::string describe(const Value& value)
{
    switch (value.kind) {
    case Value::Kind::Unknown: break;
    case Value::Kind::None: return "None";
    case Value::Kind::Number: return "the number " + numberText(value.number);
    case Value::Kind::Text: return "a string";
    case Value::Kind::Tuple: return value.text == "list" ? "a list" : "a tuple";
    case Value::Kind::Dict: return "a dict";
    case Value::Kind::Symbol: return "'" + value.text + "'";
    case Value::Kind::Type: return "a type";
    case Value::Kind::Signature: return "a signature";
    case Value::Kind::Array: return "a constant array";
    case Value::Kind::Function: return "the function '" + value.function->name + "'";
    case Value::Kind::Namespace: return value.identity != 0 ? "an instance of a class" : "a class or module";
    case Value::Kind::Object: return "a " + value.text + " object";
    case Value::Kind::Runtime: return ir::typeName(value.expr->type);
    }
    return "a value made by host code";
}

const Value* Arguments::find(std::size_t position, std::string_view name) const
{
    if (position < positional.size())
        return &positional[position];
    for (const auto& [keyword, value] : keywords) {
        if (keyword == name)
            return &value;
    }
    return nullptr;
}
} // namespace ks::sema
