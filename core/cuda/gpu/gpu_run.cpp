#include "core/cuda/gpu/gpu_run.h"

#include "core/base/codes.h"
#include "core/cuda/compile/compile_log.h"
#include "core/cuda/compile/text.h"
#include "core/cuda/gpu/output_capture.h"
#include "core/data/elements.h"
#include "core/device/sampling.h"

#include <algorithm>
#include <cstring>
#include <fmt/format.h>

namespace ks::cuda {
namespace {
/// A longer chain is timed several launches at a time.
constexpr std::size_t kMostKernelSpans = 1000;

/// The driver prints "FILE:LINE: FUNCTION: block: [0,0,0], thread: [3,0,0] Assertion `x > 0` failed."
Diagnostic describeAssertion(const LaunchPlan& plan, std::string_view printed, Diagnostic diagnostic)
{
    for (const std::string_view line : splitLines(printed)) {
        if (!contains(line, "] Assertion "))
            continue;
        for (const Program& program : plan.programs) {
            if (placeInUserFile(program, line.substr(0, line.find(':')), numberAfter(line, ":"), diagnostic))
                break;
        }
        diagnostic.message =
            fmt::format("assertion {} failed, in block ({}), thread ({})", between(line, "] Assertion ", " failed."),
                        between(line, "block: [", "]"), between(line, "thread: [", "]"));
        break;
    }
    return diagnostic;
}

/// The time during which at least one of them ran.
double coveredMilliseconds(std::vector<std::pair<double, double>> intervals)
{
    std::sort(intervals.begin(), intervals.end());
    double covered = 0;
    double reached = 0;
    for (const auto& [start, end] : intervals) {
        covered += std::max(end - std::max(start, reached), 0.0);
        reached = std::max(reached, end);
    }
    return covered;
}
} // namespace

GpuRun::GpuRun(Card& card, const device::Job& job, RunReport& report)
    : m_card(card), m_job(job), m_plan(job.plan), m_report(report), m_pinned(m_plan.buffers.size()),
      m_arrived(m_plan.buffers.size()), m_copiedOut(m_plan.buffers.size())
{
    m_overlap = std::any_of(m_plan.launches.begin(), m_plan.launches.end(),
                            [&](const Launch& launch) { return launch.stream != m_plan.launches[0].stream; });
}

void GpuRun::execute()
{
    allocate();
    stageInputs();
    m_origin = makeEvent();
    record(m_origin, m_card.stream(0));
    synchronize();
    m_originTime = m_job.clock.milliseconds();
    for (std::size_t buffer = 0; buffer < m_plan.buffers.size() && !m_overlap; ++buffer)
        copyIn(buffer, 0);
    synchronize();

    m_loaded.emplace(m_card, m_plan, m_job.binaries());
    if (!m_overlap)
        m_loaded->prepare(m_addresses);
    m_job.supervisor.throwIfStopped();
    m_job.supervisor.progress("running");
    launchAndWait();
    MemoryStats inside;
    m_loaded->readStatus(m_report.diagnostics, inside);
    m_job.memory.addKernelAllocations(inside);
    collectResults();
    finishTimeline();
}

void GpuRun::allocate()
{
    const double start = m_job.clock.milliseconds();
    for (const Buffer& buffer : m_plan.buffers) {
        const std::int64_t bytes = device::byteSize(buffer);
        DeviceBlock block = tryAllocate(bytes);
        if (!block) {
            m_blocks.clear();
            throw Error(Fault::Environment, codes::kOutOfMemory,
                        fmt::format("the arrays need {} of device memory, but only {} of the GPU's {} is free",
                                    data::formatBytes(device::totalBytes(m_plan.buffers)),
                                    data::formatBytes(freeDeviceBytes()),
                                    data::formatBytes(m_report.device.totalMemory)),
                        "use smaller arrays or a narrower dtype; nvidia-smi shows what else is using the GPU");
        }
        m_addresses.push_back(*block);
        m_blocks.push_back(
            m_job.memory.adopt(buffer.name, bytes, *block, [block](std::uint64_t) mutable { block.reset(); }));
        // Numba leaves an Out array as it finds it. Zeros make the same mistake give the same answer on each run.
        if (!device::isCopiedIn(buffer) && bytes > 0)
            require(driver().fill(*block, 0, bytes, m_card.stream(0)), "clear an array");
    }
    m_job.memory.setFreeDeviceBytes(freeDeviceBytes());
    m_report.timeline.push_back({Phase::Allocate, "allocate", 0, start, m_job.clock.milliseconds()});
}

void GpuRun::stageInputs()
{
    m_job.arrays.begin(m_plan.buffers, m_plan.pinnedMemory ? device::totalBytes(m_plan.buffers) : 0);
    for (std::size_t index = 0; index < m_plan.buffers.size(); ++index) {
        const Buffer& buffer = m_plan.buffers[index];
        m_job.supervisor.throwIfStopped();
        if (m_plan.pinnedMemory && !buffer.scratch)
            m_pinned[index] = allocatePinned(device::byteSize(buffer));
        // Touching the pages now keeps the faults out of the copy's time.
        if (device::isCopiedOut(buffer))
            (void)m_job.arrays.result(index);
        if (!device::isCopiedIn(buffer))
            continue;
        const Bytes& bytes = m_job.arrays.before(index)->data;
        if (m_pinned[index] && !bytes.empty())
            std::memcpy(m_pinned[index].get(), bytes.data(), bytes.size());
    }
}

GpuRun::Span& GpuRun::beginSpan(Phase phase, std::string label, int stream)
{
    Span& span = m_spans.emplace_back(Span{{phase, std::move(label), stream}, makeEvent(), makeEvent()});
    record(span.start, m_card.stream(stream));
    return span;
}

void GpuRun::endSpan(Span& span)
{
    record(span.end, m_card.stream(span.event.stream));
}

void GpuRun::copyIn(std::size_t buffer, int stream)
{
    const std::int64_t bytes = device::byteSize(m_plan.buffers[buffer]);
    if (!device::isCopiedIn(m_plan.buffers[buffer]) || bytes == 0)
        return;
    if (m_arrived[buffer]) {
        require(driver().streamWaitEvent(m_card.stream(stream), m_arrived[buffer].get(), 0), "order the streams");
        return;
    }
    const void* source =
        m_pinned[buffer] ? m_pinned[buffer].get() : static_cast<const void*>(m_job.arrays.before(buffer)->data.data());
    Span& span = beginSpan(Phase::CopyIn, m_plan.buffers[buffer].name, stream);
    require(driver().copyToDevice(m_addresses[buffer], source, bytes, m_card.stream(stream)), "copy an array in");
    endSpan(span);
    m_arrived[buffer] = span.end;
}

void GpuRun::copyOut(std::size_t buffer, int stream)
{
    const std::int64_t bytes = device::byteSize(m_plan.buffers[buffer]);
    if (!device::isCopiedOut(m_plan.buffers[buffer]) || bytes == 0 || m_copiedOut[buffer])
        return;
    m_copiedOut[buffer] = true;
    void* target =
        m_pinned[buffer] ? m_pinned[buffer].get() : static_cast<void*>(m_job.arrays.result(buffer).data.data());
    Span& span = beginSpan(Phase::CopyOut, m_plan.buffers[buffer].name, stream);
    require(driver().copyToHost(target, m_addresses[buffer], bytes, m_card.stream(stream)), "copy an array out");
    endSpan(span);
}

void GpuRun::launchAll()
{
    const std::vector<std::size_t>& launches = m_loaded->launches();
    std::map<int, std::size_t> lastUse;
    for (const std::size_t index : launches) {
        for (const KernelArgument& argument : m_plan.launches[index].arguments)
            lastUse[argument.buffer] = index;
    }
    const std::size_t group = m_overlap ? 1 : launches.size() / kMostKernelSpans + 1;
    for (std::size_t first = 0; first < launches.size(); first += group) {
        const Launch& launch = m_plan.launches[launches[first]];
        const Entry& entry = device::entryOf(m_plan, launch);
        for (const KernelArgument& argument : launch.arguments) {
            if (m_overlap && argument.buffer >= 0)
                copyIn(argument.buffer, launch.stream);
        }
        const std::size_t count = std::min(group, launches.size() - first);
        Span& span =
            beginSpan(Phase::Kernel, count == 1 ? entry.name : fmt::format("{} launches", count), launch.stream);
        for (std::size_t offset = 0; offset < count; ++offset)
            m_loaded->enqueue(launches[first + offset], m_addresses);
        endSpan(span);
        // A copy to pageable memory would keep the host from queueing the other streams' work.
        for (const KernelArgument& argument : launch.arguments) {
            if (m_overlap && m_plan.pinnedMemory && argument.buffer >= 0 && lastUse[argument.buffer] == launches[first])
                copyOut(argument.buffer, launch.stream);
        }
    }
}

void GpuRun::launchAndWait()
{
    const OutputCapture output(stdout);
    const OutputCapture errors(stderr);
    try {
        const device::TimeLimit limit = m_job.limitKernelTime();
        {
            std::optional<StreamHold> hold;
            if (!m_overlap)
                hold.emplace(m_loaded->streams()[0], std::chrono::milliseconds(2));
            launchAll();
            m_queueingTimed = hold && hold->expired();
        }
        synchronize();
    } catch (const Error& error) {
        m_report.output = output.text();
        Diagnostic failure = error.diagnostic();
        if (failure.file.empty() && !m_plan.launches.empty()) {
            failure.file = m_plan.programs[m_plan.launches[0].program].sourcePath;
            failure.span =
                m_plan.launches.size() == 1 ? device::entryOf(m_plan, m_plan.launches[0]).span : SourceSpan();
        }
        throw Error(error.fault(), describeAssertion(m_plan, errors.text(), std::move(failure)));
    }
    m_report.output = output.text();
    m_job.supervisor.throwIfStopped();
}

void GpuRun::collectResults()
{
    for (std::size_t buffer = 0; buffer < m_plan.buffers.size(); ++buffer) {
        if (!m_arrived[buffer])
            copyIn(buffer, 0);
        copyOut(buffer, 0);
    }
    synchronize();
    for (std::size_t buffer = 0; buffer < m_plan.buffers.size(); ++buffer) {
        if (!m_pinned[buffer] || !m_copiedOut[buffer])
            continue;
        Bytes& bytes = m_job.arrays.result(buffer).data;
        std::memcpy(bytes.data(), m_pinned[buffer].get(), bytes.size());
    }
    m_pinned.clear();
    m_job.arrays.finish();
    m_report.hasResults = true;
    m_report.transfers = device::plannedTransfers(m_plan);
}

void GpuRun::finishTimeline()
{
    // Event times are single precision, so a length is not taken as the difference of two times from the origin.
    std::vector<std::pair<double, double>> kernels;
    for (Span& span : m_spans) {
        const double length = millisecondsBetween(span.start, span.end);
        span.event.start = m_originTime + millisecondsBetween(m_origin, span.start);
        span.event.end = span.event.start + length;
        m_report.timeline.push_back(span.event);
        if (span.event.phase == Phase::Kernel)
            kernels.emplace_back(span.event.start, span.event.end);
    }
    m_report.timing = device::summariseSamples({coveredMilliseconds(std::move(kernels))});
    if (m_queueingTimed)
        m_report.timing.warnings.emplace_back(
            "the time includes the driver's work on the launch, which a profile leaves out");
}
} // namespace ks::cuda
