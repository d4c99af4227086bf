#include "core/cuda/counters/read_counters.h"

#include "core/cuda/counters/attribution.h"
#include "core/cuda/counters/cupti.h"
#include "core/cuda/gpu/output_capture.h"
#include "core/cuda/gpu/restorer.h"

#include <algorithm>
#include <fmt/format.h>
#include <future>

namespace ks::cuda {
namespace {
/// Each launch of each pass costs some milliseconds.
constexpr std::size_t kMostCountedLaunches = 16;
constexpr double kMostCounterMilliseconds = 20e3;
constexpr double kCyclesPerMillisecond = 1.5e6;

class CounterReader {
public:
    CounterReader(Card& card, const device::Job& job, const GpuRun& run)
        : m_card(card), m_job(job), m_run(run), m_restorer(card, job, run.loaded().streams()[0]),
          m_launches(
              std::span(run.loaded().launches()).first(std::min(run.loaded().launches().size(), kMostCountedLaunches)))
    {
        if (job.options.profile && job.options.profile->coldCache)
            m_restorer.makeCold();
    }

    AccessCounts count(Usage& usage)
    {
        return readMetrics(m_card, {[this] { restore(); }, [this] { launch(m_run.loaded()); }, m_launches.size()},
                           usage);
    }

    std::vector<InstructionSamples> sample(const Usage& usage)
    {
        // A short kernel is run several times, to be caught often enough.
        const int rounds = static_cast<int>(std::clamp(0.2 / usage.milliseconds, 1.0, 40.0));
        const double cycles =
            rounds * usage.milliseconds * kCyclesPerMillisecond * m_card.attribute(DeviceAttribute::Multiprocessors);
        std::optional<LoadedPlan> reloaded;
        return sampleInstructions(m_card, cycles * usage.busy, [&] {
            reloaded.emplace(m_card, m_job.plan, m_job.binaries());
            for (int round = 0; round < rounds; ++round) {
                restore();
                launch(*reloaded);
            }
        });
    }

private:
    void restore()
    {
        m_job.supervisor.throwIfStopped();
        m_restorer.restore(m_run.addresses());
        m_restorer.flushIfCold();
        synchronize();
    }

    void launch(const LoadedPlan& loaded) const
    {
        const device::TimeLimit limit = m_job.limitKernelTime();
        const OutputCapture discarded(stdout);
        for (const std::size_t each : m_launches)
            loaded.enqueue(each, m_run.addresses());
        synchronize();
    }

    Card& m_card;
    const device::Job& m_job;
    const GpuRun& m_run;
    Restorer m_restorer;
    std::span<const std::size_t> m_launches;
};

std::vector<Listing> disassembleAll(Compiler& compiler, const device::Job& job)
{
    std::vector<Listing> listings(job.plan.programs.size());
    for (std::size_t index = 0; index < listings.size(); ++index) {
        const CompileTask task{.arch = job.binaries()[index].report.arch, .sass = true, .precompileHeaders = false};
        listings[index] = compiler.compile(job.plan.programs[index], task).report.sass;
    }
    return listings;
}
} // namespace

void readCounters(Card& card, Compiler& compiler, const device::Job& job, const GpuRun& run, RunReport& report)
{
    const std::size_t launches = run.loaded().launches().size();
    if (launches == 0)
        return;
    const double counted = std::min(static_cast<double>(kMostCountedLaunches) / static_cast<double>(launches), 1.0);
    if (const double needed = report.timing.median * counted * kMetricPasses; needed > kMostCounterMilliseconds) {
        report.countersNote =
            fmt::format("Reading the counters would take {:.0f} s. Use smaller arrays to have them.", needed / 1e3);
        return;
    }
    job.supervisor.progress("reading the counters");
    const device::Stopwatch clock;
    try {
        CounterReader reader(card, job, run);
        // Where counters are refused, this is wasted, but the SASS pane will want it too and it is cached.
        std::future<std::vector<Listing>> disassembled =
            std::async(std::launch::async, disassembleAll, std::ref(compiler), std::cref(job));
        Usage usage{.fromCounters = true};
        const AccessCounts accesses = reader.count(usage);
        std::vector<InstructionSamples> samples;
        try {
            samples = reader.sample(usage);
        } catch (const NoCounters& refusal) {
            report.countersNote = fmt::format("The warps could not be sampled. {}", refusal.what());
        }
        const std::vector<Listing> listings = disassembled.get();
        attributeSamples(job.plan, listings, samples, accesses, usage);
        report.counters = std::move(usage);
        if (listings[0].text.empty())
            report.countersNote = "Times by line need nvdisasm, which `ksmith-fetch-cuda --missing` downloads.";
        if (launches > kMostCountedLaunches)
            report.countersNote =
                fmt::format("They cover the first {} of {} launches.", kMostCountedLaunches, launches);
    } catch (const NoCounters& refusal) {
        report.countersNote = refusal.what();
    }
    report.countersMilliseconds = clock.milliseconds();
}
} // namespace ks::cuda
