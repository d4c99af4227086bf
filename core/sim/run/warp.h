// A warp's lanes move in groups. The group that is earliest in the program always runs, so lanes that part at a
// branch meet again where its arms do. A group that waits steps aside, which lets a lock's holder reach its release.
#pragma once
#include "core/sim/run/frame.h"

#include <array>

namespace ks::sim {
struct Block;

enum class Wait : std::uint8_t {
    None,
    Turn, ///< Polling: it goes on once everyone else has had a turn.
    Warp, ///< This and the next two rest on their instruction, and go on after it.
    Block,
    Grid,
};

struct LaneGroup {
    Frame* frame = nullptr;
    const Instr* pc = nullptr;
    LaneMask lanes = 0;
    Wait wait = Wait::None;
    const Site* site = nullptr; ///< What it waits at.

    /// The outermost statement of the kernel that it is in.
    [[nodiscard]] int part() const;
};

struct Warp {
    // The running group.
    std::byte* registers = nullptr;
    LaneMask mask = 0;
    Frame* frame = nullptr;
    const Instr* limit = nullptr; ///< Where in this frame the next group is ready.

    Block* block = nullptr;
    int firstThread = 0;
    int budget = 0;            ///< Loop rounds and calls until the others get a turn.
    std::uint64_t effects = 0; ///< Grows whenever the warp changes memory.
    bool started = false;
    LaneMask present = 0; ///< The last warp of a block may be short.
    LaneMask live = 0;
    std::vector<LaneGroup> groups; ///< All but the running one.

    // What each lane brought to the shuffle or vote that it waits at.
    std::array<LaneMask, kLanes> namedLanes{};
    std::array<std::uint64_t, kLanes> offered{};
    std::array<int, kLanes> exitPart{}; ///< Site::part of the return that ended each lane.

    void reset();
    /// Until every lane has ended or waits, or the budget is spent.
    void run();

    template <class T>
    [[nodiscard]] T* lanes(std::uint32_t at) const
    {
        return lanesAt<T>(registers, at);
    }
    [[nodiscard]] std::uint64_t bits(const Reg& reg, int lane) const { return laneBits(registers, reg, lane); }
    [[nodiscard]] std::int64_t integer(const Reg& reg, int lane) const
    {
        return static_cast<std::int64_t>(bits(reg, lane));
    }
    /// A lane of any Rep, as a number.
    [[nodiscard]] double real(const Reg& reg, int lane) const
    {
        if (reg.rep == Rep::F32)
            return lanes<float>(reg.at)[lane];
        if (reg.rep == Rep::F64)
            return lanes<double>(reg.at)[lane];
        return reg.rep == Rep::U64 ? static_cast<double>(bits(reg, lane)) : static_cast<double>(integer(reg, lane));
    }

    // These return what a Handler should.
    [[nodiscard]] const Instr* goTo(const Instr* target) { return target < limit ? target : stepAside(target); }
    [[nodiscard]] const Instr* stepAside(const Instr* pc, Wait wait = Wait::None, const Site* site = nullptr);
    [[nodiscard]] const Instr* nextGroup();
    /// Spends some of the budget on a jump that may repeat for ever.
    [[nodiscard]] const Instr* repeat(const Instr* target) { return --budget > 0 ? target : endTurn(target); }
    [[nodiscard]] const Instr* endTurn(const Instr* pc);
    [[nodiscard]] const Instr* enter(const Instr* call, const Routine& callee);
    [[nodiscard]] const Instr* leave();
    /// Ends some of the running lanes; the rest go on at `next`.
    [[nodiscard]] const Instr* retire(LaneMask ended, const Instr* next, int part = 0);
    /// Those lanes did something that ends a launch on a GPU. A checked run goes on without them, to find more.
    [[nodiscard]] const Instr* fault(LaneMask guilty, const Instr* next);

    void park(const LaneGroup& group);
    void findLimit();
    /// The lanes that ended beyond that part of the kernel, and so went past whatever waits in it.
    [[nodiscard]] LaneMask lanesPast(int part) const;
};
} // namespace ks::sim
