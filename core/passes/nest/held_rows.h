// Rows that stay in registers from one shared loop to the next. Each thread holds the elements of its own rounds in
// the first chunk, which is often the whole row.
#pragma once
#include "core/passes/nest/chunks.h"
#include "core/passes/nest/sharing.h"

namespace ks::passes::nest {
class HeldRows {
public:
    HeldRows(Nest& nest, Placement& place, Emitter& code, const Sharing& sharing);

    /// Emits the loads that come before one of the body's statements, or with `stores` the stores that come after it.
    void move(std::size_t statement, bool stores);
    /// The symbol for Chunk::slot, or -1 if the loop uses nothing that is held.
    [[nodiscard]] int slotFor(const Stmt& loop) const;
    /// A part of the loop's body, as the chunk must run it.
    [[nodiscard]] Block redirected(Block block, const Stmt& loop, const Chunk& chunk) const;

private:
    struct Use {
        const Stmt* loop = nullptr;
        std::size_t statement = 0; ///< That of the body which is the loop, or encloses it.
        SourceSpan span;
    };
    struct Row {
        int array = 0;
        Address address; ///< With the loop's counter as symbol -1.
        Affine end;      ///< Of all its loops.
        std::vector<Use> uses;
        Use widest; ///< Its loop has every round that the others have.
        bool written = false;
        Expr registers;

        [[nodiscard]] bool serves(const Stmt& loop) const;
    };

    void note(const Stmt& loop, std::size_t statement);
    [[nodiscard]] bool isWorthHolding(Row& row) const;

    Nest& m_nest;
    Placement& m_place;
    Emitter& m_code;
    std::vector<Row> m_rows;
    int m_slot = -1;
};
} // namespace ks::passes::nest
