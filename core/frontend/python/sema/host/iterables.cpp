// Going through ranges, sequences and arrays, and the builtins that do so.
#include "core/frontend/python/sema/host/constants.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace ks::sema::host {
namespace {
using Kind = Value::Kind;

Value truthOfItems(const std::vector<Value>& items, bool deciding)
{
    for (const Value& item : items) {
        if (item.truth() != !deciding)
            return item.truth() ? Value::ofBool(deciding) : Value{};
    }
    return Value::ofBool(!deciding);
}

/// As foldItems and truthOfItems, for at least two numbers, without the cost of a Value for each.
Value foldNumbers(std::string_view name, std::span<const Number> numbers)
{
    if (name == "any")
        return Value::ofBool(std::ranges::any_of(numbers, &Number::isTrue));
    if (name == "all")
        return Value::ofBool(std::ranges::all_of(numbers, &Number::isTrue));
    const bool picks = name == "min" || name == "max";
    const std::string_view op = name == "min" ? "<" : name == "max" ? ">" : name == "sum" ? "+" : "*";
    Number result = picks ? numbers[0] : Number::ofInteger(name == "sum" ? 0 : 1);
    for (const Number& number : numbers) {
        if (picks) {
            const auto better = foldComparison(op, number, result);
            if (!better)
                return {};
            result = *better ? number : result;
        } else if (const auto next = foldBinary(op, result, number)) {
            result = *next;
        } else {
            return Value::unknown(kArithmeticFails);
        }
    }
    return Value::of(result);
}

Value zippedItems(const std::vector<Value>& iterables)
{
    std::vector<Value> rows;
    for (const Value& iterable : iterables) {
        const auto column = iterate(iterable);
        if (!column)
            return {};
        if (std::ssize(*column) * std::ssize(iterables) > kMaxParts)
            return Value::unknown(kTooCostly);
        rows.resize(&iterable == iterables.data() ? column->size() : std::min(rows.size(), column->size()),
                    Value::tuple({}));
        for (std::size_t i = 0; i < rows.size(); ++i)
            rows[i].items.add((*column)[i]);
    }
    return Value::tuple(std::move(rows));
}
} // namespace

std::optional<std::int64_t> storedLength(const Value& value)
{
    if (!value.is(Kind::Tuple) && !value.is(Kind::Dict) && !value.isObject("bytes"))
        return std::nullopt;
    return std::ssize(value.items) / (value.is(Kind::Dict) ? 2 : 1);
}

std::optional<std::int64_t> rangeLength(const Value& value)
{
    if (!value.isObject("range"))
        return std::nullopt;
    const auto start = value.items[0].integer();
    const auto stop = value.items[1].integer();
    const auto step = value.items[2].integer();
    if (!start || !stop || !step || *step == 0 || (BigInt{*stop} - *start) / *step > kMaxElements)
        return std::nullopt;
    return static_cast<std::int64_t>(
        std::max<BigInt>((BigInt{*stop} - *start + *step - (*step > 0 ? 1 : -1)) / *step, 0));
}

Number rangeItem(const Value& range, std::int64_t position)
{
    return Number::ofInteger(range.items[0].integer().value_or(0) +
                             BigInt{position} * range.items[2].integer().value_or(0));
}

std::optional<std::vector<Number>> numbersOf(const Value& value)
{
    if (value.is(Kind::Array) && !value.array->lost && value.array->shape.size() == 1)
        return value.array->elements;
    const std::optional<std::int64_t> length = rangeLength(value);
    if (!length)
        return std::nullopt;
    std::vector<Number> numbers;
    numbers.reserve(static_cast<std::size_t>(*length));
    const BigInt start = value.items[0].integer().value_or(0);
    const BigInt step = value.items[2].integer().value_or(0);
    for (std::int64_t i = 0; i < *length; ++i)
        numbers.push_back(Number::ofInteger(start + i * step));
    return numbers;
}

std::optional<bool> rangeHolds(const Value& range, const Value& item)
{
    const std::optional<std::int64_t> length = rangeLength(range);
    if (!length)
        return std::nullopt;
    const Number& number = item.number;
    if (!item.is(Kind::Number) || (!number.isWhole() && (std::isnan(number.real) || std::fabs(number.real) > 0x1p63)))
        return false;
    const BigInt start = range.items[0].integer().value_or(0);
    const BigInt step = range.items[2].integer().value_or(1);
    const BigInt position = ((number.isWhole() ? number.integer : static_cast<BigInt>(number.real)) - start) / step;
    return position >= 0 && position < *length &&
           foldComparison("==", number, Number::ofInteger(start + position * step)) == true;
}

std::optional<std::vector<Value>> iterate(const Value& iterable)
{
    if (iterable.is(Kind::Tuple) || iterable.isObject("bytes"))
        return iterable.items.all();
    if (iterable.is(Kind::Text))
        return charactersOf(iterable.text);
    if (const Value* members = iterable.is(Kind::Namespace) ? findMember(*iterable.scope, "<members>") : nullptr)
        return members->items.all();
    std::vector<Value> items;
    if (const auto numbers = numbersOf(iterable)) {
        items.reserve(numbers->size());
        std::ranges::transform(*numbers, std::back_inserter(items), Value::of);
        return items;
    }
    if (iterable.is(Kind::Dict)) {
        for (std::size_t i = 0; i < iterable.items.size(); i += 2)
            items.push_back(iterable.items[i]);
        return items;
    }
    if (!iterable.is(Kind::Array) || iterable.array->lost || iterable.array->shape.empty())
        return std::nullopt;
    for (std::int64_t i = 0; i < iterable.array->shape[0]; ++i)
        items.push_back(arraySubscript(iterable, Value::ofInteger(i)));
    return items;
}

Value sortedItems(const Arguments& arguments)
{
    auto items = arguments.positional.size() == 1 ? iterate(arguments.positional[0]) : std::nullopt;
    const Value* reverse = arguments.find("reverse");
    const auto isOrdered = [](const Value& x) {
        return x.is(Kind::Number) && !isComplex(x.number.dtype) && !std::isnan(x.number.real);
    };
    if (!items || !std::ranges::all_of(*items, isOrdered) || arguments.find("key") != nullptr ||
        (reverse != nullptr && !reverse->truth()))
        return {};
    const char* op = reverse != nullptr && reverse->truth() == true ? ">" : "<";
    std::ranges::stable_sort(
        *items, [op](const Value& a, const Value& b) { return foldComparison(op, a.number, b.number) == true; });
    return listOf(std::move(*items));
}

Value foldItems(std::string_view name, const std::vector<Value>& items)
{
    if (name == "sum" || name == "math.prod") {
        Value total = Value::ofInteger(name == "sum" ? 0 : 1);
        for (const Value& item : items)
            total = binary(name == "sum" ? "+" : "*", total, item);
        return total;
    }
    if (items.empty())
        return {};
    Value result = items[0];
    for (std::size_t i = 1; i < items.size(); ++i) {
        const auto better = compare(name == "min" ? "<" : ">", items[i], result).truth();
        if (!better)
            return {};
        if (*better)
            result = items[i];
    }
    return result;
}

Value callOnIterables(std::string_view name, const std::vector<Value>& given)
{
    if (name == "len" && given[0].is(Kind::Array))
        return Value::ofInteger(given[0].array->shape[0]);
    if (const auto length = given[0].isObject("range") ? rangeLength(given[0]) : storedLength(given[0]);
        name == "len" && length)
        return Value::ofInteger(*length);
    const bool folds = given.size() == 1 && isOneOf(name, {"min", "max", "sum", "math.prod", "any", "all"});
    if (const auto numbers = folds ? numbersOf(given[0]) : std::nullopt; numbers && numbers->size() > 1)
        return foldNumbers(name, *numbers);
    if (name == "zip")
        return zippedItems(given);
    auto items = iterate(given[0]);
    if (!items)
        return {};
    if (given.size() != 1)
        return {};
    if (name == "len")
        return Value::ofInteger(items->size());
    if (name == "min" || name == "max" || name == "sum" || name == "math.prod")
        return foldItems(name, *items);
    if (name == "any" || name == "all")
        return truthOfItems(*items, name == "any");
    if ((name == "bytes" || name == "bytearray") && given[0].isObject("bytes"))
        return name == "bytes" ? given[0] : listOf(std::move(*items));
    if (name == "reversed")
        std::reverse(items->begin(), items->end());
    for (std::size_t i = 0; name == "enumerate" && i < items->size(); ++i)
        (*items)[i] = Value::tuple({Value::ofInteger(i), (*items)[i]});
    if (name != "tuple" && name != "list" && name != "reversed" && name != "enumerate")
        return {};
    return {.kind = Kind::Tuple, .text = name == "list" ? "list" : "", .items = std::move(*items)};
}
} // namespace ks::sema::host
