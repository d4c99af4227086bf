// What a loop or a comprehension goes through. As in Python, a list, a dict or an array is read as the loop reaches
// each item, so that the loop sees its own changes.
#pragma once
#include "core/frontend/python/sema/scope.h"

namespace ks::sema::host {
class Iteration {
public:
    /// What each entry of a dict gives.
    enum class Part : std::uint8_t { Key, Value, Pair };

    Iteration(const World& world, Value source, Part part = Part::Key);
    [[nodiscard]] static Iteration reversed(const World& world, Value source);
    [[nodiscard]] static Iteration enumerated(Iteration counted, std::int64_t start);
    /// Of at least one column.
    [[nodiscard]] static Iteration zipped(std::vector<Iteration> columns);

    /// Whether that round has an item; nothing if only running host code would tell.
    [[nodiscard]] std::optional<bool> reaches(std::int64_t round) const;
    [[nodiscard]] Value item(std::int64_t round) const;
    /// An Unknown value that may be any of its items.
    [[nodiscard]] Value anyItem(const std::string& reason) const;
    /// What puts its items or their number in doubt.
    [[nodiscard]] const Assumption* doubt() const;
    /// The work of `item`, beyond that of a plain one: its columns, and the elements in a long row of an array.
    [[nodiscard]] std::int64_t stepsPerItem() const;
    /// The work of `anyItem`.
    [[nodiscard]] std::int64_t parts() const;

private:
    [[nodiscard]] std::optional<std::int64_t> length() const;

    const World* m_world;
    Value m_source;
    Part m_part;
    std::optional<std::int64_t> m_last;  ///< Where it starts, if it goes backwards.
    std::optional<std::int64_t> m_count; ///< The number that it pairs with the first item.
    std::vector<Iteration> m_columns;    ///< If there are any, they stand for `m_source`.
};
} // namespace ks::sema::host
