// What each local name stands for at a point in a function, and how that merges where paths meet.
#pragma once
#include "core/frontend/python/sema/body/emitter.h"
#include "core/frontend/python/sema/name_use.h"

#include <array>

namespace ks::sema {
struct Binding {
    enum class State : std::uint8_t {
        Unset,
        Set,
        Poisoned, ///< Its assignment was refused, so reading it needs no further message.
        Conflict, ///< Paths give it values that cannot merge; `fixed` describes them.
    };
    State state = State::Unset;
    bool maybeUnset = false;
    int variable = -1;
    /// The whole value if there is no variable; otherwise the constant that the variable is certain to hold, if any.
    std::shared_ptr<const Value> fixed;
    FieldNames fieldNames;
    Provenance provenance;
    SourceSpan origin;                         ///< Of the value last assigned.
    std::shared_ptr<const Diagnostics> advice; ///< On how it was merged; given only if it is read.
};

/// Copies share their pages until one changes, so that a branch costs little more than what it assigns.
class Bindings {
public:
    static constexpr int kPageSize = 16;

    explicit Bindings(std::size_t slots = 0) : m_pages((slots + kPageSize - 1) / kPageSize, std::make_shared<Page>()) {}

    [[nodiscard]] const Binding& operator[](int slot) const { return (*m_pages[slot / kPageSize])[slot % kPageSize]; }
    [[nodiscard]] Binding& edit(int slot)
    {
        std::shared_ptr<Page>& page = m_pages[slot / kPageSize];
        if (page.use_count() > 1)
            page = std::make_shared<Page>(*page);
        return (*page)[slot % kPageSize];
    }

private:
    using Page = std::array<Binding, kPageSize>;
    std::vector<std::shared_ptr<Page>> m_pages;
};

struct Path {
    bool reachable = true;
    Bindings bindings{0}; ///< By slot.
};

/// One way into a point where paths meet. Conversions that the merge needs are appended to `code`.
struct Edge {
    const Path* path;
    ir::Block* code;
};

/// A Python name has a slot, and one IR variable for each type that it takes.
class Names {
public:
    Names(Emitter& out, const BindingCounts& bindings);

    /// -1 if the name is not local.
    [[nodiscard]] int slotOf(std::string_view name) const;
    [[nodiscard]] const std::string& nameOf(int slot) const { return m_slots[slot].name; }
    [[nodiscard]] bool isBoundOnce(int slot) const { return m_slots[slot].bindings == 1; }
    [[nodiscard]] bool namesOneArray(int slot) const { return m_slots[slot].bindings - m_slots[slot].updates == 1; }
    [[nodiscard]] int variableFor(int slot, const ir::Type& type);

    [[nodiscard]] Value read(int slot);
    void assign(int slot, Value value);
    /// Lets the name stand for the value, with no variable of its own.
    void bindFixed(int slot, Value value);
    void poison(const BindingCounts& names);
    [[nodiscard]] Path join(std::span<const Edge> edges);
    /// How often the slot has been read where nothing had set it.
    [[nodiscard]] int unsetReads(int slot) const { return m_slots[slot].unsetReads; }

    Path path;

private:
    struct Slot {
        std::string name;
        int bindings = 0;
        int updates = 0;
        int unsetReads = 0;
        bool isHalf = false; ///< CuPy types it as float16, and keeps it in a float.
        std::vector<int> variables;
    };

    [[nodiscard]] Binding merge(int slot, std::span<const Edge> edges);
    [[nodiscard]] ir::Type assignedType(int slot, const Value& value, const ir::Type& own);
    [[nodiscard]] std::string describeBinding(const Binding& binding) const;

    Emitter& m_out;
    std::vector<Slot> m_slots; ///< Sorted by name.
};
} // namespace ks::sema
