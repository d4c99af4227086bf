#include "core/frontend/python/sema/host/iteration.h"

#include "core/frontend/python/sema/host/constants.h"

namespace ks::sema::host {
Iteration::Iteration(const World& world, Value source, Part part)
    : m_world(&world), m_source(std::move(source)), m_part(part)
{
    if (auto items = length() ? std::nullopt : iterate(m_world->present(m_source)))
        m_source = Value::tuple(std::move(*items));
}

Iteration Iteration::reversed(const World& world, Value source)
{
    Iteration backwards(world, std::move(source));
    backwards.m_last = backwards.length().value_or(0) - 1;
    return backwards;
}

Iteration Iteration::enumerated(Iteration counted, std::int64_t start)
{
    Iteration pairs(*counted.m_world, {});
    pairs.m_count = start;
    pairs.m_columns.push_back(std::move(counted));
    return pairs;
}

Iteration Iteration::zipped(std::vector<Iteration> columns)
{
    Iteration rows(*columns.front().m_world, {});
    rows.m_columns = std::move(columns);
    return rows;
}

std::optional<std::int64_t> Iteration::length() const
{
    const Value& source = m_world->present(m_source);
    if (source.is(Value::Kind::Array))
        return source.array->lost || source.array->shape.empty() ? std::nullopt : std::optional(source.array->shape[0]);
    return source.isObject("range") ? rangeLength(source) : storedLength(source);
}

std::optional<bool> Iteration::reaches(std::int64_t round) const
{
    for (const Iteration& column : m_columns) {
        if (const auto more = column.reaches(round); more != true)
            return more;
    }
    if (!m_columns.empty())
        return true;
    const std::int64_t position = m_last ? *m_last - round : round;
    const auto count = length();
    return count ? std::optional(position >= 0 && position < *count) : std::nullopt;
}

Value Iteration::item(std::int64_t round) const
{
    if (!m_columns.empty()) {
        std::vector<Value> row;
        if (m_count)
            row.push_back(Value::ofInteger(BigInt{*m_count} + round));
        for (const Iteration& column : m_columns)
            row.push_back(column.item(round));
        return Value::tuple(std::move(row));
    }
    const Value& source = m_world->present(m_source);
    const std::int64_t position = m_last ? *m_last - round : round;
    if (source.isObject("range"))
        return Value::of(rangeItem(source, position));
    if (source.is(Value::Kind::Array))
        return source.array->shape.size() == 1 ? Value::of(source.array->elements[position])
                                               : arraySubscript(source, Value::ofInteger(position));
    if (!source.is(Value::Kind::Dict))
        return source.items[position];
    const Value& key = source.items[2 * position];
    const Value& value = source.items[2 * position + 1];
    return m_part == Part::Pair ? Value::tuple({key, value}) : m_part == Part::Key ? key : value;
}

Value Iteration::anyItem(const std::string& reason) const
{
    const Value& source = m_world->present(m_source);
    Value any =
        source.array && source.array->shape.size() == 1 ? Value::unknown(reason) : unknownPartOf(source, reason);
    for (const Iteration& column : m_columns)
        any.items.addAll(column.anyItem(reason).items.all());
    return any;
}

const Assumption* Iteration::doubt() const
{
    const Assumption* why = m_world->doubtOn(m_source);
    for (const Iteration& column : m_columns)
        assume(why, column.doubt());
    return why;
}

std::int64_t Iteration::stepsPerItem() const
{
    const ConstantArray* array = m_source.array.get();
    const std::int64_t row =
        array != nullptr && !array->elements.empty() ? std::ssize(array->elements) / array->shape[0] : 0;
    std::int64_t steps = row > 256 ? row / 8 : 0;
    for (const Iteration& column : m_columns)
        steps += 1 + column.stepsPerItem();
    return steps;
}

std::int64_t Iteration::parts() const
{
    std::int64_t count = partsIn(m_world->present(m_source));
    for (const Iteration& column : m_columns)
        count += column.parts();
    return count;
}
} // namespace ks::sema::host
