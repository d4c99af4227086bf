// The simulator's public face: run a plan's launches on memory that the caller owns.
#pragma once
#include "core/model/run_report.h"

#include <atomic>
#include <functional>
#include <span>

namespace ks::ir {
struct Module;
}

namespace ks::sim {
struct Control {
    const std::atomic<bool>* stop = nullptr; ///< Polled even inside an endless loop.
    std::function<void(double)> progress;    ///< The fraction done; called from any thread, one at a time.
    int threads = 0;                         ///< 0: one for each core that the process may use.
    bool wideVectors = true;                 ///< Use AVX2 where the processor has it. Results are the same.
    /// If set, it keeps the decoded programs from one run of a plan to the next. It starts empty.
    std::vector<ir::Module>* modules = nullptr;
};

struct Outcome {
    bool finished = false; ///< False after a stop or a fault that ends the launch.
    Diagnostics diagnostics;
    std::string output;
    MemoryStats allocations; ///< Those made inside kernels.
    CheckReport check;
};

/// `memory` has the "device" bytes of each of the plan's buffers, already copied in. No kernel can reach outside them.
[[nodiscard]] Outcome simulate(const LaunchPlan& plan, std::span<const std::span<std::byte>> memory,
                               const CheckOptions& check, const Control& control = {});
} // namespace ks::sim
