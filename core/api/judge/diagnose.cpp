#include "core/api/judge/diagnose.h"

#include "core/cost/estimate.h"
#include "core/cost/verdict.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <utility>

namespace ks::api::judging {
namespace {
double threadsOf(const Launch& launch)
{
    return static_cast<double>(launch.grid.volume()) * static_cast<double>(launch.block.volume());
}

cost::Subject subjectOf(const Translation& translation, const RunReport& report, CheckReport counts)
{
    const std::vector<Launch>& launches = translation.plan.launches;
    const Launch& largest = *std::ranges::max_element(launches, {}, threadsOf);
    const WorkCounts work = simulatedCounts(translation, counts);
    cost::Subject subject{.card = cost::modelOf(report.device, report.ceilings),
                          .milliseconds = report.device.id == "sim" ? 0 : report.timing.median,
                          .coldCache = report.timing.coldCache,
                          .blocks = static_cast<double>(largest.grid.volume()),
                          .blockThreads = static_cast<double>(largest.block.volume()),
                          .launches = static_cast<double>(work.launches),
                          .threads = 0,
                          .leastBytes = static_cast<double>(work.bytes),
                          .kernelLine = translation.kernel.span.line,
                          .isArrayFunction = translation.kernel.kind != KernelKind::Kernel,
                          .counts = std::move(counts)};
    for (const Launch& launch : launches)
        subject.threads += threadsOf(launch);
    const double warps = std::ceil(subject.blockThreads / 32);
    double resident = subject.mostWarps;
    if (const auto occupancy = report.compiles.empty() ? std::nullopt : report.compiles[0].occupancy;
        occupancy && occupancy->activeWarps > 0) {
        subject.mostWarps = occupancy->maxWarps;
        resident = &largest == launches.data() ? occupancy->activeWarps : occupancy->maxWarps;
    }
    subject.residentBlocks = std::clamp(std::floor(resident / warps), 1.0, 32.0);
    return subject;
}

/// Asks the optimiser, so that Tune is never offered for a kernel that it would leave as it is.
std::optional<TuneLevel> tuneLevelFor(const Analysis& analysis, const Limiter& limiter, TranslateOptions options)
{
    constexpr std::array kBeyondTune{Limit::Bandwidth, Limit::BankConflicts, Limit::Divergence, Limit::Launch};
    Setup setup = analysis.setup;
    if (limiter.gain < 1.1 || std::ranges::count(kBeyondTune, limiter.limit) > 0 || !setup.steps.empty() ||
        !setup.schedule.empty() || !analysis.program()->isTranslated())
        return std::nullopt;
    options.survey = TuneLevel::Reorder;
    setup.schedule = formatSchedule({.float32 = true});
    const ScheduleReport report = translate(analysis.source, setup, options).schedule;
    if (report.applied.float32 && (limiter.limit == Limit::Float64 || limiter.limit == Limit::Arithmetic))
        return TuneLevel::Relaxed;
    return limiter.limit == Limit::Float64 || report.candidates.empty() ? std::nullopt
                                                                        : std::optional(TuneLevel::Reorder);
}

std::string originOf(const cost::Subject& subject, const RunReport& report)
{
    const CheckReport& counts = subject.counts;
    std::string text = "From the GPU's counters.";
    if (!report.counters) {
        text = fmt::format(
            "An estimate from {}, {}.",
            counts.costs.empty() ? "the arrays' sizes and the launch"
            : counts.blocksRun < counts.blocksTotal
                ? fmt::format("the simulator's counts of {} of {} blocks", counts.blocksRun, counts.blocksTotal)
                : "the simulator's counts",
            subject.milliseconds > 0 ? "beside the measured time" : "for an H200");
        text += subject.milliseconds > 0 ? "" : " Profile it on a GPU to have that card's counters.";
    }
    return report.countersNote.empty() ? text : text + ' ' + report.countersNote;
}

std::string copiesOf(const Translation& translation, const RunReport& report)
{
    double milliseconds = 0;
    for (const TimelineEvent& event : report.timeline)
        milliseconds += event.phase == Phase::CopyIn || event.phase == Phase::CopyOut ? event.end - event.start : 0;
    if (report.device.id == "sim" || !(milliseconds > 2 * report.timing.median) || !(report.timing.median > 0))
        return {};
    return fmt::format("The copies to and from the host take {:.{}f} times as long as the kernel. {}",
                       milliseconds / report.timing.median, milliseconds < 10 * report.timing.median ? 1 : 0,
                       translation.hints.empty() ? "Keep the arrays on the GPU between kernels."
                                                 : "In and Out hints would spare some of them.");
}
} // namespace

std::optional<Diagnosis> diagnose(const Analysis& analysis, const RunReport& report, CheckReport counts,
                                  const TranslateOptions& options)
{
    const Translation& translation = analysis.translation;
    if (std::ranges::none_of(translation.plan.launches, [](const Launch& launch) { return threadsOf(launch) > 0; }))
        return std::nullopt;
    const cost::Subject subject = subjectOf(translation, report, std::move(counts));
    Diagnosis diagnosis{.usage = cost::estimateUsage(subject),
                        .leastBytes = subject.leastBytes,
                        .origin = originOf(subject, report),
                        .copies = copiesOf(translation, report)};
    diagnosis.estimated = cost::limitOf(subject, diagnosis.usage);
    if (report.counters) {
        // What the simulator counted is exact, where samples give only a mix.
        const Usage estimate = std::exchange(diagnosis.usage, *report.counters);
        if (!subject.counts.costs.empty()) {
            diagnosis.usage.flops32 = estimate.flops32;
            diagnosis.usage.flops64 = estimate.flops64;
        }
    }
    diagnosis.limiter = cost::describeLimit(subject, diagnosis.usage, cost::limitOf(subject, diagnosis.usage));
    diagnosis.limiter.tuneLevel = tuneLevelFor(analysis, diagnosis.limiter, options);
    return diagnosis;
}
} // namespace ks::api::judging
