#include "core/api/tune.h"

#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/base/wire.h"
#include "core/data/parallel.h"
#include "core/store/kernel_cache.h"

#include <algorithm>
#include <chrono>
#include <fmt/format.h>
#include <utility>

namespace ks::api {
namespace {
constexpr std::size_t kFirstCandidates = 24;
constexpr std::size_t kLaterCandidates = 16;
constexpr int kMostTuneRounds = 5;
/// A smaller gain than this could be the timer's noise.
constexpr double kLeastGain = 1.02;
/// The caps at which another block of 256 threads fits on a multiprocessor.
constexpr std::array kRegisterCaps{128, 80, 64, 48, 40, 32};
constexpr double kRelaxedTolerance = 1e-3;
constexpr double kLoosestTolerance = 0.02;

class Tuner {
public:
    Tuner(const Task& task, const TuneRequest& request) : m_task(task), m_request(request), m_result{request.level}
    {
        AnalysisRequest wanted = request.analysis;
        wanted.setup.schedule.clear();
        wanted.options.checked = false;
        m_original = analyse(std::move(wanted));
        if (m_original->translation.fault != Fault::None)
            throwFirstError(m_original->translation.diagnostics, "there is nothing to tune");
    }

    TuneResult run()
    {
        m_result.schedule = formatSchedule({});
        if (!m_original->setup.steps.empty() || m_original->translation.plan.launches.empty()) {
            m_result.summary = "Tune works on one launch at a time, so this set-up stays as it is written.";
            return m_result;
        }
        if (!m_task.onGpu)
            return estimate();
        store::KernelCache memory(store::cacheFolder(), store::cacheCapacity());
        const std::string key = memoryKey();
        if (const auto kept = m_request.useMemory ? memory.find(key) : std::nullopt) {
            m_result = wire::decode<TuneResult>(kept->log);
            m_result.remembered = true;
            return m_result;
        }
        search();
        memory.put(key, {.kernel = m_original->translation.kernel.name,
                         .options = fmt::format("the result of tuning, {}", tuneLevelName(m_request.level)),
                         .source = m_result.schedule,
                         .log = wire::encode(m_result)});
        return m_result;
    }

private:
    struct Timed {
        Schedule schedule;
        ContestEntry entry;
    };

    [[nodiscard]] Translation translateWith(const Schedule& schedule, bool survey = false) const
    {
        Setup setup = m_original->setup;
        setup.schedule = formatSchedule(schedule);
        TranslateOptions options = m_request.analysis.options;
        options.checked = false;
        options.survey = survey ? std::optional(m_request.level) : std::nullopt;
        return translate(m_original->source, setup, options);
    }

    [[nodiscard]] static std::string refusalOf(const Translation& translation)
    {
        for (const Diagnostic& diagnostic : translation.diagnostics) {
            if (diagnostic.severity == Severity::Error || diagnostic.code == codes::kScheduleIgnored)
                return diagnostic.message;
        }
        return {};
    }

    [[nodiscard]] bool isArrayFunction() const { return m_original->translation.kernel.kind != KernelKind::Kernel; }

    [[nodiscard]] bool regroupsAlready() const
    {
        const Schedule& own = m_original->translation.schedule.applied;
        TranslateOptions options = m_request.analysis.options;
        options.survey = TuneLevel::Reorder;
        return own.axes.empty() ? translate(m_original->source, m_original->setup, options).schedule.longestSum > 0
                                : own.regroup;
    }

    /// The arithmetic that the level allows and that makes a difference to this kernel, the boldest first.
    [[nodiscard]] std::vector<Schedule> arithmetics() const
    {
        std::vector<Schedule> all;
        const Program& program = *m_original->program();
        const bool hasFloats = program.cuda.find("float") != std::string::npos;
        if (m_request.level == TuneLevel::Relaxed && hasFloats) {
            const bool narrows = translateWith({.float32 = true}).schedule.applied.float32;
            if (!program.options.fastMath.value_or(false))
                all.push_back({.float32 = narrows, .fastMath = true});
            if (narrows)
                all.push_back({.float32 = true});
        }
        all.emplace_back();
        return all;
    }

    /// The model's favourites with that arithmetic, and last the kernel's own mapping with it.
    std::vector<Schedule> survey(const Schedule& arithmetic)
    {
        ScheduleReport report = translateWith(arithmetic, true).schedule;
        m_longestSum = std::max(m_longestSum, report.longestSum);
        m_result.obstacles = std::move(report.obstacles);
        // An array function's own mapping may regroup its sums, and then no other has the same bits.
        if (m_request.level == TuneLevel::Exact && isArrayFunction() && regroupsAlready())
            report.candidates.clear();
        report.candidates.resize(std::min(report.candidates.size(), kFirstCandidates - 1));
        report.candidates.push_back(arithmetic);
        return std::move(report.candidates);
    }

    TuneResult estimate()
    {
        const Schedule arithmetic = arithmetics()[0];
        const std::vector<Schedule> schedules = survey(arithmetic);
        for (const Schedule& schedule : schedules)
            m_result.candidates.push_back({formatSchedule(schedule)});
        // The model has already chosen an array function's mapping.
        for (const Schedule& schedule : isArrayFunction() ? std::vector{arithmetic} : schedules) {
            const Translation translation = translateWith(schedule);
            if (!refusalOf(translation).empty())
                continue;
            m_result.schedule = formatSchedule(schedule);
            for (const ScheduleStep& step : translation.schedule.steps)
                m_result.steps.push_back({step.text});
            break;
        }
        m_result.summary =
            "There is no GPU to time candidates on, so the cost model chose. Nothing was measured or compared.";
        return m_result;
    }

    [[nodiscard]] std::string memoryKey() const
    {
        LaunchPlan plan = m_original->translation.plan;
        for (Buffer& buffer : plan.buffers)
            buffer = {.element = buffer.element, .shape = buffer.shape, .order = buffer.order};
        plan.programs[0].sourcePath.clear();
        plan.programs[0].ir.clear();
        plan.programs[0].failureSites.clear();
        return contentHash(fmt::format("tune 1 {} {} {}", tuneLevelName(m_request.level), m_original->setup.strictOrder,
                                       m_task.engine->device(m_task.device).name) +
                           wire::encode(plan));
    }

    [[nodiscard]] double tolerance(const Schedule& schedule) const
    {
        double roundoff = 0x1p-53;
        for (const Buffer& buffer : m_original->translation.plan.buffers) {
            const DType dtype = buffer.element.dtype;
            if (isFloat(partType(dtype)))
                roundoff = std::max(roundoff, std::ldexp(0.5, -traitsOf(partType(dtype)).fractionBits));
        }
        // Most of the difference after regrouping is the error of the original's own long sum.
        const bool regroups = m_request.level != TuneLevel::Exact;
        double allowed =
            regroups ? std::min(roundoff * std::max(static_cast<double>(m_longestSum), 256.0), kLoosestTolerance) : 0;
        if (schedule.float32 || schedule.fastMath)
            allowed = std::max(allowed, kRelaxedTolerance);
        return std::max(allowed, std::min(m_ownError * 8, kLoosestTolerance));
    }

    /// Times them beside the original. One that does not translate gets a failure.
    std::vector<ContestEntry> contest(const std::vector<Schedule>& schedules, const std::string& activity)
    {
        if (m_task.isStopped())
            throw Error(Fault::Input, codes::kStopped, "tuning was stopped");
        const Progress progress = [&](const std::string&, double) {
            if (m_task.progress)
                m_task.progress(activity, std::min(seconds() / m_request.budgetSeconds, 0.95));
        };
        progress({}, 0);
        std::vector<Translation> translations(schedules.size());
        data::forEachChunk(std::ssize(schedules), 1,
                           [&](std::int64_t i, std::int64_t) { translations[i] = translateWith(schedules[i]); });
        Translation original = m_original->translation;
        std::vector<ContestEntry> entries(schedules.size());
        for (std::size_t i = 0; i < schedules.size(); ++i) {
            entries[i].failure = refusalOf(translations[i]);
            if (!entries[i].failure.empty())
                continue;
            LaunchPlan& rival = original.plan.rivals.emplace_back(std::move(translations[i].plan));
            for (Buffer& buffer : rival.buffers)
                buffer.data.reset();
        }
        const RunOptions options{
            .device = m_task.device, .timeoutSeconds = m_original->setup.timeoutSeconds, .contest = true};
        const RunReport report = m_task.engine->run(original, options, progress);
        if (report.contest.empty() || m_task.isStopped() ||
            std::ranges::count(report.diagnostics, codes::kStopped, &Diagnostic::code) > 0)
            throwFirstError(report.diagnostics, "the kernel cannot be tuned");
        m_result.before = report.contest[0].milliseconds;
        m_ownError = std::max(m_ownError, report.contest[0].error);
        m_ownRegisters = report.contest[0].registers;
        // A candidate that faults ends the round, and takes those after it along.
        auto next = report.contest.begin() + 1;
        for (ContestEntry& entry : entries) {
            if (entry.failure.empty())
                entry = next != report.contest.end()
                            ? *next++
                            : ContestEntry{.failure = "the round ended early: " + report.diagnostics.back().message};
        }
        return entries;
    }

    /// Returns whether it found something clearly faster.
    bool tryOut(std::vector<Schedule> schedules, std::size_t most)
    {
        std::erase_if(schedules, [this](const Schedule& schedule) {
            return schedule == Schedule() ||
                   std::ranges::count(m_result.candidates, formatSchedule(schedule), &TuneCandidate::schedule) > 0;
        });
        schedules.resize(std::min(schedules.size(), most));
        if (schedules.empty() && m_result.before)
            return false;
        const std::vector<ContestEntry> entries =
            contest(schedules, fmt::format("Timing candidates {} to {}", m_result.candidates.size() + 1,
                                           m_result.candidates.size() + schedules.size()));
        const double before = m_best ? m_best->entry.milliseconds : m_result.before.value_or(0);
        for (std::size_t i = 0; i < schedules.size(); ++i) {
            const ContestEntry& entry = entries[i];
            TuneCandidate& candidate = m_result.candidates.emplace_back(
                TuneCandidate{formatSchedule(schedules[i]), {}, entry.error, entry.failure});
            if (!entry.failure.empty())
                continue;
            candidate.milliseconds = entry.milliseconds;
            if (entry.error > tolerance(schedules[i]))
                candidate.rejection = fmt::format("its outputs differ from the original's by {:.1e}", entry.error);
            else if (entry.milliseconds < (m_best ? m_best->entry.milliseconds : before / kLeastGain))
                m_best = {schedules[i], entry};
        }
        return m_best && m_best->entry.milliseconds * kLeastGain < before;
    }

    [[nodiscard]] std::vector<Schedule> nearBest() const
    {
        const Schedule best = m_best ? m_best->schedule : Schedule();
        std::vector<Schedule> near;
        for (const int cap : kRegisterCaps) {
            if (cap < (m_best ? m_best->entry.registers : m_ownRegisters) && (near.size() < 2 || best.axes.empty()) &&
                m_original->setup.options.maxRegisters == 0)
                near.emplace_back(best).maxRegisters = cap;
        }
        if (!best.axes.empty())
            std::ranges::move(translateWith(best, true).schedule.candidates, std::back_inserter(near));
        return near;
    }

    void search()
    {
        // Bolder arithmetic is given up only if it spoils the outputs.
        for (const Schedule& arithmetic : arithmetics()) {
            const std::size_t first = m_result.candidates.size();
            tryOut(survey(arithmetic), kFirstCandidates);
            if (std::any_of(m_result.candidates.begin() + static_cast<std::ptrdiff_t>(first), m_result.candidates.end(),
                            [](const TuneCandidate& candidate) { return candidate.rejection.empty(); }))
                break;
        }
        const double roundSeconds = seconds();
        for (int round = 1, idle = 0;
             round < kMostTuneRounds && idle < 2 && (round == 1 || seconds() + roundSeconds < m_request.budgetSeconds);
             ++round)
            idle = tryOut(nearBest(), kLaterCandidates) ? 0 : idle + 1;
        m_result.after = m_result.before;
        if (m_best)
            measureSteps(*m_best);
        summarise();
    }

    /// Times the best again, since the least of many noisy times is too low, and with it each step on the way there.
    void measureSteps(const Timed& best)
    {
        std::vector<ScheduleStep> steps = translateWith(best.schedule).schedule.steps;
        std::vector<Schedule> schedules(steps.size());
        std::ranges::transform(steps, schedules.begin(), &ScheduleStep::schedule);
        schedules.insert(schedules.begin(), best.schedule);
        // Fast math is dropped again where it gains nothing.
        Schedule precise = best.schedule;
        precise.fastMath = false;
        schedules.push_back(precise);
        const std::vector<ContestEntry> entries = contest(schedules, "Timing each step");
        const bool dropsFastMath = best.schedule.fastMath && entries.back().failure.empty() &&
                                   entries.back().error <= tolerance(precise) &&
                                   entries.back().milliseconds < entries[0].milliseconds * 1.01;
        const ContestEntry& last = dropsFastMath ? entries.back() : entries[0];
        double time = m_result.before.value_or(0);
        m_result.after = time;
        if (!last.failure.empty() || last.milliseconds >= time)
            return;
        m_result.schedule = formatSchedule(dropsFastMath ? precise : best.schedule);
        m_result.after = last.milliseconds;
        m_result.error = last.error;
        for (std::size_t i = 0; i < steps.size(); ++i) {
            if (dropsFastMath && steps[i].schedule.fastMath && (i == 0 || !steps[i - 1].schedule.fastMath))
                continue;
            const ContestEntry& entry = entries[i + 1];
            m_result.steps.push_back({steps[i].text});
            if (entry.failure.empty())
                m_result.steps.back().gain = std::exchange(time, entry.milliseconds) / entry.milliseconds;
        }
    }

    void summarise()
    {
        const std::size_t count = m_result.candidates.size();
        if (m_result.after == m_result.before)
            m_result.summary =
                count == 0
                    ? "There is no other way to run it, so it stays as it is written."
                    : fmt::format("None of {} candidates was both faster and right, so it stays as it is written.",
                                  count);
        else
            m_result.summary = fmt::format(
                "The best of {} candidates is {:.3g} times as fast, {}.", count, m_result.speedup().value_or(1),
                m_result.error == 0
                    ? "with the same bits"
                    : fmt::format("and differs by at most {:.1e} of the largest output", m_result.error));
        if (m_ownError > 0)
            m_result.summary +=
                fmt::format(" The kernel as written differs by {:.1e} from one run to the next.", m_ownError);
        if (!m_original->program()->isTranslated())
            m_result.summary += " For CUDA C++, Tune searches only the register cap and the compile options.";
    }

    [[nodiscard]] double seconds() const
    {
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - m_start).count();
    }

    const Task& m_task;
    const TuneRequest& m_request;
    TuneResult m_result;
    std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
    SharedAnalysis m_original;
    std::optional<Timed> m_best;
    std::int64_t m_longestSum = 0;
    double m_ownError = 0; ///< Between two runs of the original.
    int m_ownRegisters = 0;
};
} // namespace

std::optional<double> TuneResult::speedup() const
{
    return before && after && *after > 0 ? std::optional(*before / *after) : std::nullopt;
}

TuneResult tune(const Task& task, const TuneRequest& request)
{
    return Tuner(task, request).run();
}
} // namespace ks::api
