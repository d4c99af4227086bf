// A gufunc as a nest, and the rule that gives each of its items a team.
#pragma once
#include "core/passes/array/kernel_builder.h"
#include "core/passes/nest/sharing.h"

namespace ks::passes::array {
using CoreNames = std::vector<std::vector<std::string>>;

struct GufuncForm {
    KernelStyle style;
    /// Of the core dimensions in a portable kernel, but for Bounds::usual. Other kernels have them as constants.
    Bounds cores{.least = 0};
    /// Each loop axis is an axis of the nest, as is each of the body's loops with independent rounds. Otherwise the
    /// only axis has all the items, as the launchers of ordinary variants expect.
    bool lifts = false;
    std::int64_t mostItems = 0;
};

struct GufuncNest {
    nest::Nest nest;
    nest::Sharing sharing;
    std::map<int, std::pair<int, int>> extents; ///< For a size, the operand and the axis that give it.

    /// Whether its loops only walk along rows, where the rule for teams reaches the card's limit.
    [[nodiscard]] bool walksRows() const;
};
/// Throws nest::Refusal.
[[nodiscard]] GufuncNest gufuncNest(const ir::Module& module, int body, const LoopNest& items, const CoreNames& symbols,
                                    const GufuncForm& form, const Options& options);

/// How the loops of one item are shared, by the rounds that they usually have. A portable kernel holds no rows.
[[nodiscard]] AxisSchedule teamFor(const GufuncNest& gufunc, int mostThreads, bool portable);
/// As many such teams as make a block of `threads`, or of the usual size if that is 0.
[[nodiscard]] Schedule withTeams(const GufuncNest& gufunc, AxisSchedule team, int threads);
/// Kernels for calls whose arrays lie as the set-up's do, each for a range of sizes.
[[nodiscard]] std::vector<PortableKernel> specialGufuncs(ir::Module& module, int body, const LoopNest& nest,
                                                         const CoreNames& symbols, const Options& options);
} // namespace ks::passes::array
