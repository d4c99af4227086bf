// A plan's kernels, loaded onto a GPU and ready to queue.
#pragma once
#include "core/cuda/gpu/card.h"
#include "core/cuda/gpu/indirect_arguments.h"
#include "core/device/device.h"

#include <set>
#include <span>

namespace ks::cuda {
class LoadedPlan {
public:
    /// Throws Error, with a way out, for a launch that this GPU would refuse.
    LoadedPlan(Card& card, const LaunchPlan& plan, const std::vector<device::Binary>& binaries);

    /// The indices of the launches whose grids are not empty.
    [[nodiscard]] const std::vector<std::size_t>& launches() const { return m_launches; }
    /// The streams that they use; the first launch's comes first.
    [[nodiscard]] const std::vector<StreamHandle>& streams() const { return m_streams; }
    [[nodiscard]] StreamHandle streamOf(std::size_t launch) const;

    /// Throws as the constructor does. Call it after changing a launch's geometry in the plan.
    void admit(const Card& card, std::size_t launch) const;

    /// Has the other streams wait for what is queued on the first, and the reverse.
    void fork() const;
    void join() const;
    /// Makes the textures and the like for arrays that are on the device already, so that no launch is timed with that.
    void prepare(std::span<const Address> addresses) const;
    /// Queues a launch behind those on other streams that touch the same buffers, so that the result is that of
    /// running them in order. `addresses` has one for each buffer.
    void enqueue(std::size_t launch, std::span<const Address> addresses) const;

    /// Reads ks_status once the GPU is idle: failed checks, and the kernels' own allocations. It is then cleared.
    void readStatus(Diagnostics& diagnostics, MemoryStats& allocations) const;

private:
    struct Ready {
        FunctionHandle function = nullptr;
        StreamHandle stream = nullptr;
        std::vector<std::size_t> after;
        Event done; ///< Only if another stream waits for it.
    };
    void orderStreams();
    /// Null for an argument that is passed as it is.
    const IndirectArgument* indirect(std::size_t launch, std::size_t position,
                                     std::span<const Address> addresses) const;

    const LaunchPlan& m_plan;
    std::vector<Module> m_modules;
    std::vector<Ready> m_ready; ///< One for each of the plan's launches.
    std::vector<std::size_t> m_launches;
    std::vector<StreamHandle> m_streams;
    Event m_crossing;
    std::set<int> m_written; ///< The buffers that some launch may write.
    mutable std::map<std::tuple<std::size_t, std::size_t, Address>, IndirectArgument> m_indirect;
};
} // namespace ks::cuda
