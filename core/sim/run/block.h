#pragma once
#include "core/sim/run/launch_state.h"
#include "core/sim/run/warp.h"

namespace ks::sim {
enum class BlockStatus : std::uint8_t {
    Finished,
    Working,
    Polling, ///< It went round a loop that may be waiting for another block, and changed no memory.
    Stuck,   ///< Likewise, and no variable changed either: only another block can free it.
    AtGridBarrier,
};

/// The memory behind a region that Op::Allocate made.
struct HeapBlock {
    Bytes bytes;
    std::unique_ptr<Shadow> shadow;
    const AllocationSite* site = nullptr;
    int thread = 0;
    int references = 0;
};

/// The threads and memory of one running block. It is reused for the next.
struct Block {
    Block(LaunchState& state, Worker& owner);
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;

    void start(std::int64_t linearIndex);
    /// Runs until the block ends or ought to let others run.
    [[nodiscard]] BlockStatus step();
    /// Lets the threads that wait at that kind of barrier go on.
    void release(Wait barrier);

    LaunchState& launch;
    Worker& worker;
    std::int64_t index = 0;
    Dim3 position;
    std::vector<Warp> warps;
    std::vector<Region> regions; ///< The launch's, then one for each of `heap`.
    std::deque<HeapBlock> heap;
    std::vector<int> freeHeapSlots;
    BlockOrder order;
    bool advanced = false; ///< During this step, some thread reached a state that it was not in before.
    bool polled = false;   ///< During this step, some thread gave up its turn.
    bool abandoned = false;

private:
    void addStorage(Region& region, int elementBytes);
    [[nodiscard]] unsigned runWarps();
    [[nodiscard]] std::uint64_t effects() const;

    std::deque<Bytes> m_storage;
    std::deque<Shadow> m_shadows;
};
} // namespace ks::sim
