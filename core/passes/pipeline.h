// The passes that every translated kernel goes through between typing and printing.
#pragma once
#include "core/ir/ir.h"
#include "core/model/launch_plan.h"

#include <span>

namespace ks::passes {
/// One launch of one of the module's kernels. A pass that changes how threads share the work changes this to match.
struct LaunchShape {
    int function = 0;
    Dim3 grid;
    Dim3 block;
    std::int64_t sharedBytes = 0;
    bool anySize = false; ///< The same code must serve calls of other sizes, so no pass may rely on this grid.
};

struct Unit {
    ir::Module module;
    std::vector<LaunchShape> launches;
};

struct Options {
    bool narrowIntegers = true;
};

struct Pass {
    std::string_view name;
    void (*run)(Unit&);
    bool Options::*enabled = nullptr; ///< Null for a pass that always runs.
};
/// In the order in which they run.
[[nodiscard]] std::span<const Pass> passList();

/// With KSMITH_VERIFY_IR set, as it is in every test, the module is verified before the first pass and after each.
/// Throws Error, naming the pass, if it is then malformed.
void run(Unit& unit, const Options& options = {});
} // namespace ks::passes
