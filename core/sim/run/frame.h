#pragma once
#include "core/sim/code.h"

#include <cstring>

namespace ks::sim {
/// The registers of one call, for all the lanes of a warp that made it by the same path.
struct Frame {
    struct alignas(64) Line {
        std::byte bytes[64];
    };

    const Routine* routine = nullptr;
    std::vector<Line> storage;
    Frame* parent = nullptr;
    const Instr* call = nullptr; ///< In the parent's code.
    std::vector<Frame*> children;
    LaneMask lanes = 0; ///< Those inside this call.
    int depth = 0;

    [[nodiscard]] std::byte* registers() { return reinterpret_cast<std::byte*>(storage.data()); }
};

/// Hands out frames with their constants in place. The last one returned is reused first, while it is in the cache.
class FramePool {
public:
    [[nodiscard]] Frame* acquire(const Routine& routine);
    void release(Frame* frame) { m_free[frame->routine->id].push_back(frame); }

private:
    std::deque<Frame> m_frames;
    std::vector<std::vector<Frame*>> m_free; ///< By routine.
};

template <class T>
[[nodiscard]] T* lanesAt(std::byte* registers, std::uint32_t at)
{
    return reinterpret_cast<T*>(registers + at);
}

/// An I32 is extended by its sign, and all else with zeros.
[[nodiscard]] inline std::uint64_t laneBits(std::byte* registers, const Reg& reg, int lane)
{
    if (reg.rep == Rep::Mask)
        return *lanesAt<LaneMask>(registers, reg.at) >> lane & 1;
    if (reg.rep == Rep::I32)
        return static_cast<std::uint64_t>(std::int64_t{lanesAt<std::int32_t>(registers, reg.at)[lane]});
    return isWide(reg.rep) ? lanesAt<std::uint64_t>(registers, reg.at)[lane]
                           : lanesAt<std::uint32_t>(registers, reg.at)[lane];
}

inline void setLaneBits(std::byte* registers, const Reg& reg, int lane, std::uint64_t bits)
{
    if (reg.rep == Rep::Mask) {
        LaneMask& mask = *lanesAt<LaneMask>(registers, reg.at);
        mask = bits != 0 ? mask | laneBit(lane) : mask & ~laneBit(lane);
    } else if (isWide(reg.rep)) {
        lanesAt<std::uint64_t>(registers, reg.at)[lane] = bits;
    } else {
        lanesAt<std::uint32_t>(registers, reg.at)[lane] = static_cast<std::uint32_t>(bits);
    }
}
} // namespace ks::sim
