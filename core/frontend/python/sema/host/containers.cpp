// Lists and dicts, as values. Which names share one is for changes.cpp to follow.
#include "core/frontend/python/sema/host/constants.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <unordered_set>

namespace ks::sema::host {
namespace {
using Kind = Value::Kind;

/// How many comparisons one update may take for keys that have to be searched for.
constexpr std::size_t kMaxKeyComparisons = std::size_t{1} << 22;

/// The same for equal keys, such as 1, 1.0 and True. Nothing for a key that only `compare` can judge.
std::optional<std::string> spellingOfKey(const Value& key)
{
    const Number& number = key.number;
    if (key.is(Kind::Number) && number.isWhole())
        return fmt::format("{};", number.integer);
    if (key.is(Kind::Number) && !isComplex(number.dtype) && !std::isnan(number.real))
        return std::fabs(number.real) < 0x1p127 && number.real == std::trunc(number.real)
                   ? fmt::format("{};", static_cast<BigInt>(number.real))
                   : fmt::format("{:a};", number.real);
    if (key.is(Kind::Text) || key.is(Kind::None))
        return key.is(Kind::None) ? "None;" : fmt::format("{}'{}", key.text.size(), key.text);
    if (!key.is(Kind::Tuple) || isContainer(key))
        return std::nullopt;
    std::string spelling = "(";
    for (const Value& item : key.items) {
        const auto part = spellingOfKey(item);
        if (!part)
            return std::nullopt;
        spelling += *part;
    }
    return spelling + ")";
}

bool isIndexed(const Value& dict)
{
    return dict.items.size() == (dict.places ? 2 * dict.places->size() : 0);
}

/// The position among the dict's items of the value for that key, or their number if it has none.
std::optional<std::size_t> placeOfKey(const Value& dict, const Value& key)
{
    if (const auto spelling = dict.places && isIndexed(dict) ? spellingOfKey(key) : std::nullopt) {
        const auto found = dict.places->find(*spelling);
        return found != dict.places->end() ? found->second : dict.items.size();
    }
    for (std::size_t i = dict.items.size(); i >= 2; i -= 2) {
        const auto same = compare("==", dict.items[i - 2], key).truth();
        if (same != false)
            return same ? std::optional(i - 1) : std::nullopt;
    }
    return key.isConstant() ? std::optional(dict.items.size()) : std::nullopt;
}

void addPair(Value& dict, const Value& key, Value value)
{
    if (auto spelling = isIndexed(dict) ? spellingOfKey(key) : std::nullopt) {
        using Places = decltype(dict.places)::element_type;
        if (dict.places.use_count() != 1)
            dict.places = std::make_shared<Places>(dict.places ? *dict.places : Places{});
        dict.places->emplace(std::move(*spelling), dict.items.size() + 1);
    }
    dict.items.add(key);
    dict.items.add(std::move(value));
}

bool updateDict(Value& dict, const Arguments& arguments)
{
    const std::vector<Value>& given = arguments.positional;
    if (given.size() > 1)
        return false;
    if (!given.empty()) {
        const auto pairs = iterate(given[0].is(Kind::Dict) ? callContainerMethod(given[0], "items", {}) : given[0]);
        const auto store = [&dict, &pairs](const Value& pair) {
            return pair.is(Kind::Tuple) && pair.items.size() == 2 &&
                   (pairs->size() * dict.items.size() / 2 <= kMaxKeyComparisons ||
                    picksDirectly(dict, pair.items[0])) &&
                   setItem(dict, pair.items[0], pair.items[1]);
        };
        if (!pairs || !std::ranges::all_of(*pairs, store))
            return false;
    }
    return std::ranges::all_of(arguments.keywords, [&dict](const auto& keyword) {
        return setItem(dict, Value::ofText(keyword.first), keyword.second);
    });
}

Value callDictMethod(const Value& dict, std::string_view method, const std::vector<Value>& given)
{
    if (method == "get" && !given.empty()) {
        const auto place = placeOfKey(dict, given[0]);
        if (!place)
            return unknownPartOf(dict);
        return *place < dict.items.size() ? dict.items[*place] : given.size() > 1 ? given[1] : Value::none();
    }
    if (!isOneOf(method, {"keys", "values", "items"}))
        return {};
    Value result = Value::tuple({});
    for (std::size_t i = 0; i < dict.items.size(); i += 2)
        result.items.add(method == "items" ? Value::tuple({dict.items[i], dict.items[i + 1]})
                                           : dict.items[method == "keys" ? i : i + 1]);
    return result;
}

/// Adds the lists, dicts, arrays, scopes and functions in a value, each once.
void collectObjects(const Value& value, std::vector<Value>& parts, std::unordered_set<std::uintptr_t>& seen)
{
    for (const Value& item : value.items) {
        const void* address = item.array ? item.array.get() : static_cast<const void*>(item.function);
        const std::uintptr_t key = address != nullptr ? reinterpret_cast<std::uintptr_t>(address) : identityOf(item);
        if (key == 0 && !isContainer(item))
            collectObjects(item, parts, seen);
        else if (key == 0 || seen.insert(key).second)
            parts.push_back(item);
    }
}
} // namespace

Value listOf(std::vector<Value> items)
{
    return {.kind = Kind::Tuple, .text = "list", .items = std::move(items)};
}

bool isContainer(const Value& value)
{
    return value.is(Kind::Dict) || (value.is(Kind::Tuple) && value.text == "list");
}

bool isChangeable(const Value& value)
{
    return isContainer(value) || (value.is(Kind::Unknown) && value.identity != 0);
}

Value unknownPartOf(const Value& whole, std::string reason)
{
    std::vector<Value> parts;
    std::unordered_set<std::uintptr_t> seen;
    if (whole.is(Kind::Array) || (whole.is(Kind::Unknown) && whole.identity != 0))
        parts.push_back(whole);
    else
        collectObjects(whole, parts, seen);
    return {.text = std::move(reason), .items = std::move(parts)};
}

Value makeDict(const Arguments& arguments)
{
    Value dict{.kind = Kind::Dict};
    return updateDict(dict, arguments) ? dict : Value{};
}

Value dictOf(const std::vector<Value>& keysAndValues)
{
    Value dict{.kind = Kind::Dict};
    for (std::size_t i = 0; i + 1 < keysAndValues.size(); i += 2) {
        if (!isIndexed(dict) || !setItem(dict, keysAndValues[i], keysAndValues[i + 1]))
            addPair(dict, keysAndValues[i], keysAndValues[i + 1]);
    }
    return dict;
}

bool picksDirectly(const Value& whole, const Value& index)
{
    if (whole.is(Kind::Dict))
        return isIndexed(whole) && spellingOfKey(index);
    const auto at = index.integer();
    return at ? *at >= -std::ssize(whole.items) && *at < std::ssize(whole.items) : slicePositions(index, 0).has_value();
}

std::optional<bool> dictHolds(const Value& dict, const Value& key)
{
    if (!dict.is(Kind::Dict) || !picksDirectly(dict, key))
        return std::nullopt;
    return placeOfKey(dict, key) != dict.items.size();
}

Value callContainerMethod(const Value& container, std::string_view method, const Arguments& arguments)
{
    const std::vector<Value>& given = arguments.positional;
    if (method == "copy")
        return {.kind = container.kind, .text = container.text, .items = container.items, .places = container.places};
    if (container.is(Kind::Dict))
        return callDictMethod(container, method, given);
    if (given.size() != 1 || (method != "index" && method != "count"))
        return {};
    std::int64_t count = 0;
    for (std::int64_t i = 0; i < std::ssize(container.items); ++i) {
        const auto same = compare("==", container.items[i], given[0]).truth();
        if (!same)
            return {};
        if (*same && method == "index")
            return Value::ofInteger(i);
        count += *same ? 1 : 0;
    }
    return method == "count" ? Value::ofInteger(count) : Value{};
}

bool setItem(Value& container, const Value& index, Value value)
{
    const std::int64_t length = std::ssize(container.items);
    if (container.is(Kind::Dict)) {
        const auto place = placeOfKey(container, index);
        if (place == container.items.size())
            addPair(container, index, std::move(value));
        else if (place)
            container.items.edit()[*place] = std::move(value);
        return place.has_value();
    }
    const auto at = index.integer();
    if (!at || *at < -length || *at >= length)
        return false;
    container.items.edit()[*at < 0 ? *at + length : *at] = std::move(value);
    return true;
}

bool applyMethod(Value& container, std::string_view method, const Arguments& arguments)
{
    const std::vector<Value>& given = arguments.positional;
    Items& items = container.items;
    if (container.is(Kind::Dict))
        return method == "update" && updateDict(container, arguments);
    if (method == "sort" && given.empty())
        return replaceItems(container, sortedItems({{container}, arguments.keywords}));
    const auto added = method == "extend" && given.size() == 1 ? iterate(given[0]) : std::nullopt;
    if (added)
        items.addAll(*added);
    else if (method == "append" && given.size() == 1)
        items.add(given[0]);
    else if (method == "reverse")
        std::ranges::reverse(items.edit());
    else
        return false;
    return true;
}

bool replaceItems(Value& list, const Value& other)
{
    if (other.is(Kind::Tuple))
        list.items = other.items;
    return other.is(Kind::Tuple);
}
} // namespace ks::sema::host
