#include "core/cuda/gpu/gpu_device.h"

#include "core/cuda/counters/read_counters.h"
#include "core/cuda/gpu/ceilings.h"
#include "core/cuda/gpu/contest.h"
#include "core/cuda/gpu/profiler.h"

namespace ks::cuda {
void GpuDevice::open()
{
    const std::lock_guard lock(m_opening);
    if (!m_card)
        m_card.emplace(m_ordinal);
    m_card->activate();
}

void GpuDevice::makeRoomForChild()
{
    constexpr int kExclusiveProcess = 3;
    open();
    const std::lock_guard lock(m_opening);
    if (!m_card || m_card->attribute(DeviceAttribute::ComputeMode) != kExclusiveProcess)
        return;
    m_card.reset();
    require(driver().contextRelease(m_ordinal), "close the GPU");
}

void GpuDevice::run(const device::Job& job, RunReport& report)
{
    open();
    if (job.options.contest)
        return runContest(*m_card, job, report);
    {
        GpuRun run(*m_card, job, report);
        run.execute();
        if (!job.options.profile || hasErrors(report.diagnostics))
            return;
        report.timing = profileRun(*m_card, job, run, report.timing.median);
        if (job.options.profile->counters)
            readCounters(*m_card, m_compiler, job, run, report);
    }
    if (!m_ceilings) {
        job.supervisor.progress("measuring the GPU's limits");
        const device::Binary binary = m_compiler.compile(ceilingsProgram(), {.arch = m_info.arch});
        if (binary.report.fault == Fault::None)
            m_ceilings = measureCeilings(*m_card, binary);
    }
    report.ceilings = m_ceilings;
}
} // namespace ks::cuda
