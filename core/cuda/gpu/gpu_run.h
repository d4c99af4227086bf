// One run of a plan on a GPU: allocate, copy in, launch, copy out, with a timeline.
#pragma once
#include "core/cuda/gpu/loaded_plan.h"

namespace ks::cuda {
class GpuRun {
public:
    GpuRun(Card& card, const device::Job& job, RunReport& report);

    /// Throws Error for a failure that ends the run.
    void execute();

    // After execute(), while the arrays are still on the device.
    [[nodiscard]] const LoadedPlan& loaded() const { return *m_loaded; }
    [[nodiscard]] const std::vector<Address>& addresses() const { return m_addresses; }

private:
    struct Span {
        TimelineEvent event;
        Event start;
        Event end;
    };

    void allocate();
    void stageInputs();
    void copyIn(std::size_t buffer, int stream);
    void copyOut(std::size_t buffer, int stream);
    void launchAll();
    void launchAndWait();
    void collectResults();
    void finishTimeline();
    Span& beginSpan(Phase phase, std::string label, int stream);
    void endSpan(Span& span);

    Card& m_card;
    const device::Job& m_job;
    const LaunchPlan& m_plan;
    RunReport& m_report;
    bool m_overlap = false;       ///< Copies go on the streams of the launches that need them.
    bool m_queueingTimed = false; ///< A first print or allocation makes the driver slow to queue a launch.
    std::vector<device::MemoryTracker::Handle> m_blocks;
    std::vector<Address> m_addresses;
    std::vector<PinnedBlock> m_pinned;
    std::vector<Event> m_arrived; ///< For each buffer, the end of its copy in.
    std::vector<bool> m_copiedOut;
    std::optional<LoadedPlan> m_loaded;
    std::vector<Span> m_spans;
    Event m_origin;
    double m_originTime = 0;
};
} // namespace ks::cuda
