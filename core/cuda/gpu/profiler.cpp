#include "core/cuda/gpu/profiler.h"

#include "core/cuda/gpu/monitor.h"
#include "core/cuda/gpu/output_capture.h"
#include "core/device/sampling.h"

#include <algorithm>

namespace ks::cuda {
namespace {
/// A stream's queue holds about a thousand commands; a launch beyond that would wait for the hold.
constexpr std::int64_t kMostHeldLaunches = 400;

/// An array that the launches both read and change, which each timed pass must find as the first did.
struct Restorable {
    std::size_t buffer = 0;
    std::int64_t bytes = 0;
    DeviceBlock pristine; ///< Null for scratch, which is zeroed, and when the GPU has no room, so the host supplies it.
    DeviceBlock spares;   ///< A copy for each pass of a batch after the first.

    [[nodiscard]] std::int64_t pitch() const { return (bytes + 255) / 256 * 256; }
};

class SampleTaker {
public:
    SampleTaker(Card& card, const device::Job& job, const GpuRun& run)
        : m_card(card), m_job(job), m_loaded(run.loaded()), m_stream(m_loaded.streams()[0]), m_passes{run.addresses()}
    {
        for (const std::size_t buffer : device::buffersToRestore(job.plan)) {
            Restorable array{buffer, device::byteSize(job.plan.buffers[buffer])};
            if (array.bytes == 0)
                continue;
            if (!job.plan.buffers[buffer].scratch)
                array.pristine = tryAllocate(array.bytes);
            if (array.pristine)
                upload(array, *array.pristine);
            m_restorables.push_back(std::move(array));
        }
    }

    /// False if the GPU has no room for the array that displaces the L2's contents.
    bool makeCold()
    {
        m_flushBytes = std::int64_t{2} * m_card.attribute(DeviceAttribute::L2Bytes);
        m_flush = tryAllocate(m_flushBytes);
        return m_flush != nullptr;
    }

    /// Returns how many passes each sample will hold.
    int batchFor(double passMilliseconds)
    {
        std::int64_t limit = kMostHeldLaunches / std::max<std::int64_t>(std::ssize(m_loaded.launches()), 1);
        std::int64_t bytes = 0;
        for (const Restorable& array : m_restorables)
            bytes += array.pitch();
        // The copies must stay in the L2 together, or batching would turn a warm measurement cold.
        if (bytes > 0)
            limit = std::min(limit, m_card.attribute(DeviceAttribute::L2Bytes) / 4 / bytes);
        const int batch = device::chooseBatch(passMilliseconds, static_cast<int>(limit));
        std::vector<std::vector<Address>> passes(batch, m_passes[0]);
        for (Restorable& array : m_restorables) {
            if (batch == 1 || !(array.spares = tryAllocate(array.pitch() * (batch - 1))))
                return 1;
            for (int pass = 1; pass < batch; ++pass)
                passes[pass][array.buffer] = *array.spares + (pass - 1) * array.pitch();
        }
        m_passes = std::move(passes);
        return batch;
    }

    /// Milliseconds for one pass.
    double sample()
    {
        const device::TimeLimit limit = m_job.limitKernelTime();
        const OutputCapture discarded(stdout);
        for (const std::vector<Address>& addresses : m_passes) {
            for (const Restorable& array : m_restorables)
                restore(array, addresses[array.buffer]);
        }
        if (m_flush)
            require(driver().fill(*m_flush, 0, m_flushBytes, m_stream), "flush the L2");
        {
            const StreamHold hold(m_stream, std::chrono::milliseconds(50));
            record(m_start, m_stream);
            for (const std::vector<Address>& addresses : m_passes) {
                m_loaded.fork();
                for (const std::size_t launch : m_loaded.launches())
                    m_loaded.enqueue(launch, addresses);
                m_loaded.join();
            }
            record(m_end, m_stream);
        }
        synchronize();
        return millisecondsBetween(m_start, m_end) / static_cast<double>(m_passes.size());
    }

private:
    void upload(const Restorable& array, Address target)
    {
        require(driver().copyToDevice(target, m_job.arrays.before(array.buffer)->data.data(), array.bytes, m_stream),
                "restore an array");
    }

    void restore(const Restorable& array, Address target)
    {
        if (array.pristine)
            require(driver().copyOnDevice(target, *array.pristine, array.bytes, m_stream), "restore an array");
        else if (m_job.plan.buffers[array.buffer].scratch)
            require(driver().fill(target, 0, array.bytes, m_stream), "restore an array");
        else
            upload(array, target);
    }

    Card& m_card;
    const device::Job& m_job;
    const LoadedPlan& m_loaded;
    StreamHandle m_stream;
    std::vector<std::vector<Address>> m_passes; ///< The buffers' addresses for each pass of a sample.
    std::vector<Restorable> m_restorables;
    DeviceBlock m_flush;
    std::int64_t m_flushBytes = 0;
    Event m_start = makeEvent();
    Event m_end = makeEvent();
};
} // namespace

KernelTiming profileRun(Card& card, const device::Job& job, const GpuRun& run, double firstMilliseconds)
{
    const ProfileOptions options = job.options.profile.value_or(ProfileOptions());
    SampleTaker sampler(card, job, run);
    const bool cold = options.coldCache && sampler.makeCold();
    // A first launch is slow, so the batch is sized from a second, unless the kernel is plainly too long for one.
    const int batch = cold || firstMilliseconds > 1 ? 1 : sampler.batchFor(sampler.sample());

    Monitor monitor(card.busId());
    const device::Stopwatch clock;
    double nextLook = 20;
    KernelTiming timing = device::measure(options, {.sample = [&] { return sampler.sample(); },
                                                    .clock = [&] { return clock.milliseconds() / 1000; },
                                                    .progress =
                                                        [&](double fraction) {
                                                            job.supervisor.throwIfStopped();
                                                            job.supervisor.progress("timing", fraction);
                                                            if (clock.milliseconds() < nextLook)
                                                                return;
                                                            monitor.observe();
                                                            nextLook = clock.milliseconds() + 250;
                                                        }});
    monitor.observe();
    timing.batch = batch;
    timing.coldCache = cold;
    timing.warnings = monitor.warnings();
    if (options.coldCache && !cold)
        timing.warnings.emplace_back("the GPU had no memory to spare for flushing the L2, so these times are warm");
    return timing;
}
} // namespace ks::cuda
