// Turning a nest and a schedule into kernels.
#pragma once
#include "core/passes/nest/nest.h"

namespace ks::passes::nest {
struct Scheduled {
    ir::Module module;
    std::vector<Call> calls;
    /// The dtype and the length of each new buffer.
    std::vector<std::pair<DType, std::int64_t>> scratch;
    std::vector<bool> split; ///< For each call, whether several blocks share the loops of a point.
};

/// The new buffers are numbered from `firstScratch`. Each kernel of an open nest has all of its parameters, and then
/// those buffers, and its call is for the usual sizes. Throws Refusal.
[[nodiscard]] Scheduled apply(Nest nest, const Schedule& schedule, int firstScratch);

/// Whether a thread may repeat a point that is not its own, with its stores left out. Threads that wait at barriers
/// or shuffle do so in a tile that reaches past the end of an axis.
[[nodiscard]] bool mayRepeatPoints(const Nest& nest);
/// Whether each team has a block to itself or neighbouring lanes of a warp, so that teams can take different branches.
[[nodiscard]] bool keepsTeamsApart(const Schedule& schedule);
inline constexpr std::int64_t kMostSharedBytes = 48 << 10;
} // namespace ks::passes::nest
