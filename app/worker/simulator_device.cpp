#include "app/worker/simulator_device.h"

#include "core/base/codes.h"
#include "core/data/memory.h"
#include "core/device/sampling.h"
#include "core/sim/simulate.h"

#include <algorithm>
#include <sys/mman.h>
#include <unistd.h>

namespace ks::app {
namespace {
class SimulatedRun {
public:
    SimulatedRun(const device::Job& job, RunReport& report) : m_job(job), m_plan(job.plan), m_report(report) {}

    void execute()
    {
        m_job.arrays.begin(m_plan.buffers, device::totalBytes(m_plan.buffers));
        timed(Phase::Allocate, "allocate", [&] { allocate(); });
        for (std::size_t buffer = 0; buffer < m_plan.buffers.size(); ++buffer) {
            m_job.supervisor.throwIfStopped();
            if (!device::isCopiedIn(m_plan.buffers[buffer]))
                continue;
            (void)m_job.arrays.before(buffer);
            timed(Phase::CopyIn, m_plan.buffers[buffer].name, [&] { reset(buffer); });
        }

        sim::Outcome outcome;
        const std::string label = m_plan.launches.empty() ? "" : device::entryOf(m_plan, m_plan.launches[0]).name;
        const auto progress = [&](double fraction) { m_job.supervisor.progress("simulating", fraction); };
        const double milliseconds =
            timed(Phase::Kernel, label, [&] { outcome = simulate(m_job.options.check, progress); });
        m_report.diagnostics.insert(m_report.diagnostics.end(), outcome.diagnostics.begin(), outcome.diagnostics.end());
        m_report.output = std::move(outcome.output);
        m_report.check = std::move(outcome.check);
        m_job.memory.addKernelAllocations(outcome.allocations);
        if (!outcome.finished) {
            m_job.supervisor.throwIfStopped();
            return;
        }
        m_report.timing = device::summariseSamples({milliseconds});
        copyOut();
        if (m_job.options.profile && !hasErrors(m_report.diagnostics))
            profile(*m_job.options.profile);
    }

private:
    template <class Work>
    double timed(Phase phase, const std::string& label, const Work& work)
    {
        const double start = m_job.clock.milliseconds();
        work();
        m_report.timeline.push_back({phase, label, 0, start, m_job.clock.milliseconds()});
        return m_report.timeline.back().end - start;
    }

    void allocate()
    {
        for (const Buffer& buffer : m_plan.buffers) {
            // Mapped pages are aligned and zeroed, and cost nothing until they are touched.
            const auto bytes = static_cast<std::size_t>(device::byteSize(buffer));
            const std::size_t mapped = std::max<std::size_t>(bytes, 1);
            void* block = ::mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            if (block == MAP_FAILED)
                throw std::bad_alloc();
            m_blocks.push_back(m_job.memory.adopt(buffer.name, device::byteSize(buffer),
                                                  reinterpret_cast<std::uintptr_t>(block),
                                                  [=](std::uint64_t) { ::munmap(block, mapped); }));
            m_memory.emplace_back(static_cast<std::byte*>(block), bytes);
        }
        m_job.memory.setFreeDeviceBytes(data::availableMemory());
    }

    void reset(std::size_t buffer)
    {
        if (m_plan.buffers[buffer].scratch)
            std::ranges::fill(m_memory[buffer], std::byte{});
        else
            std::ranges::copy(m_job.arrays.before(buffer)->data, m_memory[buffer].begin());
    }

    sim::Outcome simulate(const CheckOptions& check, std::function<void(double)> progress = {})
    {
        const device::TimeLimit limit = m_job.limitKernelTime();
        return sim::simulate(m_plan, m_memory, check,
                             {.stop = &m_job.supervisor.stopFlag(), .progress = std::move(progress)});
    }

    void copyOut()
    {
        for (std::size_t buffer = 0; buffer < m_plan.buffers.size(); ++buffer) {
            if (device::isCopiedOut(m_plan.buffers[buffer]))
                timed(Phase::CopyOut, m_plan.buffers[buffer].name,
                      [&] { std::ranges::copy(m_memory[buffer], m_job.arrays.result(buffer).data.begin()); });
        }
        m_job.arrays.finish();
        m_report.hasResults = true;
        m_report.transfers = device::plannedTransfers(m_plan);
    }

    void profile(ProfileOptions options)
    {
        // Wall time on a shared processor never settles as a GPU's time does, and says too little to wait for.
        options.budgetSeconds = std::min(options.budgetSeconds, 0.25);
        const std::vector<std::size_t> restored = device::buffersToRestore(m_plan);
        const auto sample = [&] {
            for (const std::size_t buffer : restored)
                reset(buffer);
            const device::Stopwatch watch;
            (void)simulate({});
            m_job.supervisor.throwIfStopped();
            return watch.milliseconds();
        };
        m_report.timing =
            device::measure(options, {sample, [&] { return m_job.clock.milliseconds() / 1000; },
                                      [&](double fraction) { m_job.supervisor.progress("timing", fraction); }});
    }

    const device::Job& m_job;
    const LaunchPlan& m_plan;
    RunReport& m_report;
    std::vector<device::MemoryTracker::Handle> m_blocks;
    std::vector<std::span<std::byte>> m_memory;
};
} // namespace

DeviceInfo SimulatorDevice::info() const
{
    return {.id = "sim", .name = "Simulator (CPU)", .totalMemory = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)};
}

void SimulatorDevice::run(const device::Job& job, RunReport& report)
{
    for (const Program& program : job.plan.programs) {
        if (program.isTranslated())
            continue;
        // Its own mistakes come first: they would remain on a GPU.
        (void)job.binaries();
        throw Error(
            Fault::Environment, codes::kNeedsGpu, "CUDA C++ needs a GPU to run; the simulator runs only Python kernels",
            "use a GPU, here (--device) or on another machine (--via); compiling needs none", program.sourcePath);
    }
    SimulatedRun(job, report).execute();
}
} // namespace ks::app
