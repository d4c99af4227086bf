#include "core/cuda/gpu/profiler.h"

#include "core/cuda/gpu/monitor.h"
#include "core/cuda/gpu/output_capture.h"
#include "core/cuda/gpu/restorer.h"
#include "core/device/sampling.h"

#include <algorithm>

namespace ks::cuda {
namespace {
/// A stream's queue holds about a thousand commands; a launch beyond that would wait for the hold.
constexpr std::int64_t kMostHeldLaunches = 400;

std::int64_t pitchOf(const Restorer::Array& array)
{
    return (array.bytes + 255) / 256 * 256;
}

class SampleTaker {
public:
    SampleTaker(Card& card, const device::Job& job, const GpuRun& run)
        : m_card(card), m_job(job), m_loaded(run.loaded()), m_stream(m_loaded.streams()[0]), m_passes{run.addresses()},
          m_restorer(card, job, m_stream)
    {
    }

    bool makeCold() { return m_restorer.makeCold(); }

    /// Returns how many passes each sample will hold.
    int batchFor(double passMilliseconds)
    {
        std::int64_t limit = kMostHeldLaunches / std::max<std::int64_t>(std::ssize(m_loaded.launches()), 1);
        std::int64_t bytes = 0;
        for (const Restorer::Array& array : m_restorer.arrays())
            bytes += pitchOf(array);
        // The copies must stay in the L2 together, or batching would turn a warm measurement cold.
        if (bytes > 0)
            limit = std::min(limit, m_card.attribute(DeviceAttribute::L2Bytes) / 4 / bytes);
        const int batch = device::chooseBatch(passMilliseconds, static_cast<int>(limit));
        std::vector<std::vector<Address>> passes(batch, m_passes[0]);
        for (const Restorer::Array& array : m_restorer.arrays()) {
            if (batch == 1 || !m_spares.emplace_back(tryAllocate(pitchOf(array) * (batch - 1))))
                return 1;
            for (int pass = 1; pass < batch; ++pass)
                passes[pass][array.buffer] = *m_spares.back() + (pass - 1) * pitchOf(array);
        }
        m_passes = std::move(passes);
        return batch;
    }

    /// Milliseconds for one pass.
    double sample()
    {
        const device::TimeLimit limit = m_job.limitKernelTime();
        const OutputCapture discarded(stdout);
        for (const std::vector<Address>& addresses : m_passes)
            m_restorer.restore(addresses);
        m_restorer.flushIfCold();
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
    Card& m_card;
    const device::Job& m_job;
    const LoadedPlan& m_loaded;
    StreamHandle m_stream;
    std::vector<std::vector<Address>> m_passes; ///< The buffers' addresses for each pass of a sample.
    Restorer m_restorer;
    std::vector<DeviceBlock> m_spares; ///< For each restored array, a copy for each pass of a batch after the first.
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
