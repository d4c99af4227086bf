// Lists and dicts, as values. Which names share one is for changes.cpp to follow.
#include "core/sema/host/constants.h"

#include <algorithm>

namespace ks::sema::host {
namespace {
using Kind = Value::Kind;

/// The position among the dict's items of the value for that key, or their number if it has none.
std::optional<std::size_t> placeOfKey(const Value& dict, const Value& key)
{
    for (std::size_t i = dict.items.size(); i >= 2; i -= 2) {
        const auto same = compare("==", dict.items[i - 2], key).truth();
        if (same != false)
            return same ? std::optional(i - 1) : std::nullopt;
    }
    return key.isConstant() ? std::optional(dict.items.size()) : std::nullopt;
}

Value updatedDict(Value dict, const Arguments& arguments)
{
    const std::vector<Value>& given = arguments.positional;
    if (given.size() > 1)
        return {};
    if (!given.empty()) {
        const auto pairs = iterate(given[0].is(Kind::Dict) ? callContainerMethod(given[0], "items", {}) : given[0]);
        if (!pairs || pairs->size() > 1024) // Each key is compared with all before it.
            return {};
        for (const Value& pair : *pairs)
            dict = pair.is(Kind::Tuple) && pair.items.size() == 2
                       ? withItem(std::move(dict), pair.items[0], pair.items[1])
                       : Value{};
    }
    for (const auto& [name, value] : arguments.keywords)
        dict = withItem(std::move(dict), Value::ofText(name), value);
    return dict;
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
        result.items.push_back(method == "items" ? Value::tuple({dict.items[i], dict.items[i + 1]})
                                                 : dict.items[method == "keys" ? i : i + 1]);
    return result;
}

void collectChangeable(const Value& value, std::vector<Value>& parts)
{
    for (const Value& item : value.items) {
        if (item.is(Kind::Array) || isContainer(item) || item.identity != 0)
            parts.push_back(item);
        else
            collectChangeable(item, parts);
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

Value unknownPartOf(const Value& whole, std::string reason)
{
    Value part = Value::unknown(std::move(reason));
    if (whole.is(Kind::Array))
        part.items.push_back(whole);
    collectChangeable(whole, part.items);
    return part;
}

Value makeDict(const Arguments& arguments)
{
    return updatedDict({.kind = Kind::Dict}, arguments);
}

Value callContainerMethod(const Value& container, std::string_view method, const Arguments& arguments)
{
    const std::vector<Value>& given = arguments.positional;
    if (method == "copy")
        return {.kind = container.kind, .text = container.text, .items = container.items};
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

Value withItem(Value container, const Value& index, Value value)
{
    std::vector<Value>& items = container.items;
    if (container.is(Kind::Dict)) {
        const auto place = placeOfKey(container, index);
        if (!place)
            return {};
        if (*place == items.size())
            items.insert(items.end(), {index, std::move(value)});
        else
            items[*place] = std::move(value);
        return container;
    }
    const auto at = index.integer();
    if (!isContainer(container) || !at || *at < -std::ssize(items) || *at >= std::ssize(items))
        return {};
    items[*at < 0 ? *at + std::ssize(items) : *at] = std::move(value);
    return container;
}

Value afterMethod(Value container, std::string_view method, const Arguments& arguments)
{
    const std::vector<Value>& given = arguments.positional;
    std::vector<Value>& items = container.items;
    if (container.is(Kind::Dict))
        return method == "update" ? updatedDict(std::move(container), arguments) : Value{};
    if (method == "sort" && given.empty())
        return call(Value::symbol("sorted"), {{std::move(container)}, arguments.keywords});
    const auto added = method == "extend" && given.size() == 1 ? iterate(given[0]) : std::nullopt;
    if (added)
        items.insert(items.end(), added->begin(), added->end());
    else if (method == "append" && given.size() == 1)
        items.push_back(given[0]);
    else if (method == "reverse")
        std::reverse(items.begin(), items.end());
    else
        return {};
    return items.size() <= kMaxElements ? std::move(container) : Value{};
}
} // namespace ks::sema::host
