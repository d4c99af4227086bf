// Going through a loop's rounds a chunk at a time. In a chunk, each thread of the team has `groups` runs of rounds.
#pragma once
#include "core/passes/nest/placement.h"

namespace ks::passes::nest {
struct Chunk {
    Affine start;
    bool guarded = true; ///< Some of its rounds may lie outside the loop.
    /// If not -1, the chunk's rounds use what their thread holds, and this symbol stands for their place in that.
    int slot = -1;
};

class Chunks {
public:
    using Visit = std::function<void(const Chunk&)>;

    /// The loop must have rounds, as Symbols::roundsOf finds them.
    Chunks(Nest& nest, Placement& place, Emitter& code, const Stmt& loop);

    [[nodiscard]] bool isSingle() const;
    [[nodiscard]] Chunk first(int slot) const;
    /// Visits the chunks of this block's part of the loop. With a slot, the first stands apart and has it.
    /// With `backwards`, the others go from the last.
    void each(int slot, const Visit& visit, bool backwards = false);
    /// Visits it twice if that spares the chunks that lie wholly within the loop their tests.
    void byEdge(const Chunk& chunk, const Visit& visit);
    /// Emits `body` for each round of one of the thread's runs.
    void run(const Block& body, const Chunk& chunk, const Affine& group);
    /// And of all of them.
    void runs(const Block& body, const Chunk& chunk);

private:
    Nest& m_nest;
    Placement& m_place;
    Emitter& m_code;
    const Stmt& m_loop;
    Rounds m_rounds;
    std::int64_t m_size;
};

/// For a team of one: unrolls the long loops of `body`, so that several loads are under way at once.
void unrollLoops(Nest& nest, Placement& place, Block& body);
} // namespace ks::passes::nest
