// A thread for each lane takes the next point that can run, while further threads compile ahead into the cache.
#include "core/api/execute.h"
#include "core/api/sweep.h"
#include "core/base/codes.h"

#include "core/api/sweep/fingerprint.h"
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <fmt/format.h>
#include <future>
#include <list>
#include <mutex>
#include <thread>

namespace ks::api {
namespace {
/// A point is given up, and a lane retired, after this many lost links.
constexpr int kMostLosses = 2;

/// The failure is the way to the worker, not the kernel.
bool isLinkFailure(const Diagnostic& diagnostic)
{
    return diagnostic.code == codes::kLinkLost || diagnostic.code == codes::kNoWorker ||
           diagnostic.code == codes::kVersionMismatch || diagnostic.code == codes::kCannotStart;
}

std::string describeValues(const Sweep& sweep, const SweepPoint& point)
{
    std::string text;
    for (const SweepAxis& axis : sweep.axes)
        text += fmt::format("{}{}={}", text.empty() ? "" : ", ", axis.name, point.values.at(axis.name));
    return text;
}

/// What the points with the same inputs share.
struct Problem {
    /// The outputs of the point that the others are compared with. With expectations it stays empty.
    Reference reference;
    std::string referenceFingerprint; ///< Of the point that gave the reference.
    bool hasExpectations = false;
    int earlier = -1;     ///< A point that ran before the sweep was stopped, and can give the reference again.
    bool claimed = false; ///< A lane is making the reference, which the other points wait for.
    int unfinished = 0;

    [[nodiscard]] bool canJudge() const { return hasExpectations || reference.pinned; }
};

class SweepRun {
public:
    SweepRun(Sweep& sweep, const SweepOptions& options, const std::atomic<bool>& stopped)
        : m_sweep(sweep), m_options(options), m_stopped(stopped), m_losses(sweep.points.size())
    {
        for (int index = 0; index < std::ssize(sweep.points); ++index) {
            const SweepPoint& point = sweep.points[index];
            Problem& problem = m_problems[point.problem];
            if (point.ok() && problem.earlier < 0)
                problem.earlier = index;
            if (point.record) {
                ++m_finished;
                continue;
            }
            m_waiting.push_back(index);
            if (problem.unfinished++ > 0)
                continue;
            problem.hasExpectations = !point.setup.expectations.empty();
            // A file that cannot be read should stop the sweep now, and not fail each of its points.
            for (const Expectation& expectation : point.setup.expectations)
                (void)loadExpected(sweep.source, point.setup, expectation, DType::F64);
        }
        m_toCompile = m_waiting;
    }

    bool run(std::span<const SweepLane> lanes, const DeviceInfo& card)
    {
        m_card = card;
        std::list<Engine> compilers(compilerCount());
        std::vector<Engine*> engines;
        std::vector<std::thread> threads;
        m_liveLanes = static_cast<int>(lanes.size());
        m_liveThreads = m_liveLanes + static_cast<int>(compilers.size());
        for (const SweepLane& lane : lanes) {
            engines.push_back(lane.engine);
            threads.emplace_back([this, &lane] { guarded([&] { serve(lane); }, true); });
        }
        for (Engine& engine : compilers) {
            engines.push_back(&engine);
            threads.emplace_back([this, &engine] { guarded([&] { compileAhead(engine); }, false); });
        }
        // Engine::stop ends only a call that has begun, so it is repeated until every thread has heard.
        std::unique_lock lock(m_mutex);
        while (!m_changed.wait_for(lock, std::chrono::milliseconds(20), [this] { return m_liveThreads == 0; })) {
            if (!isOver())
                continue;
            m_changed.notify_all();
            for (Engine* engine : engines)
                engine->stop();
        }
        lock.unlock();
        for (std::thread& thread : threads)
            thread.join();
        if (m_failure)
            std::rethrow_exception(m_failure);
        return m_finished == std::ssize(m_sweep.points);
    }

private:
    [[nodiscard]] bool isOver() const
    {
        return m_stopped || m_interrupted || m_failure || m_liveLanes == 0 || m_finished == std::ssize(m_sweep.points);
    }

    [[nodiscard]] std::size_t compilerCount() const
    {
        // The simulator needs the processors for itself.
        const int suitable =
            m_card.arch.empty() ? 0 : std::min(static_cast<int>(std::thread::hardware_concurrency()) - 1, 8);
        const int wanted = m_options.compilers < 0 ? suitable : m_options.compilers;
        return static_cast<std::size_t>(
            std::max<std::ptrdiff_t>(std::min<std::ptrdiff_t>(wanted, std::ssize(m_waiting) - 1), 0));
    }

    void guarded(const std::function<void()>& work, bool isLane)
    {
        std::exception_ptr failure;
        try {
            work();
        } catch (...) {
            failure = std::current_exception();
        }
        const std::lock_guard lock(m_mutex);
        m_failure = m_failure ? m_failure : failure;
        m_liveLanes -= isLane ? 1 : 0;
        --m_liveThreads;
        m_changed.notify_all();
    }

    void note(std::string text)
    {
        const std::lock_guard lock(m_mutex);
        if (!isOver() && std::count(m_sweep.notes.begin(), m_sweep.notes.end(), text) == 0)
            m_sweep.notes.push_back(std::move(text));
    }

    [[nodiscard]] Translation translatePoint(int index) const
    {
        return translate(m_sweep.source, m_sweep.points[index].setup, {.multiprocessors = m_card.multiprocessors});
    }

    void compileAhead(Engine& engine)
    {
        while (const std::optional<int> index = nextToCompile()) {
            const Translation translation = translatePoint(*index);
            const std::string& arch = m_sweep.points[*index].setup.options.arch;
            if (translation.fault == Fault::None &&
                engine.compile(translation, {.arch = arch.empty() ? m_card.arch : arch}).fault == Fault::Environment)
                return;
        }
    }

    std::optional<int> nextToCompile()
    {
        const std::lock_guard lock(m_mutex);
        if (isOver() || m_toCompile.empty())
            return std::nullopt;
        const int index = m_toCompile.front();
        m_toCompile.pop_front();
        return index;
    }

    void serve(const SweepLane& lane)
    {
        MachineInfo machine;
        try {
            const DeviceInfo device = lane.engine->device(lane.device);
            if (device.name != m_card.name)
                return note(fmt::format("{} is left out: its times cannot be compared with those of {}", device.name,
                                        m_card.name));
            machine = lane.engine->machine();
        } catch (const Error& error) {
            return note(fmt::format("a worker is left out: {}", error.what()));
        }
        int losses = 0;
        while (const std::optional<int> index = takePoint()) {
            try {
                runPoint(lane, machine, *index);
                losses = 0;
            } catch (const Error& error) {
                handleLoss(*index, error);
                if (isLinkFailure(error.diagnostic()) && ++losses == kMostLosses)
                    return note(fmt::format("a worker dropped out: {}", error.what()));
            }
        }
    }

    /// Waits for a point whose reference is there, or is for this lane to make.
    std::optional<int> takePoint()
    {
        std::unique_lock lock(m_mutex);
        while (!isOver()) {
            const auto next = std::find_if(m_waiting.begin(), m_waiting.end(),
                                           [this](int index) { return !problemOf(index).claimed; });
            if (next == m_waiting.end()) {
                m_changed.wait(lock);
                continue;
            }
            const int index = *next;
            m_waiting.erase(next);
            m_toCompile.remove(index);
            problemOf(index).claimed = !problemOf(index).canJudge();
            return index;
        }
        return std::nullopt;
    }

    Problem& problemOf(int index) { return m_problems.at(m_sweep.points[index].problem); }

    /// Throws Error if the run was stopped or its link lost, as the point itself is then not at fault.
    [[nodiscard]] RunResult launch(const SweepLane& lane, int index, RunKind kind, const Reference& reference) const
    {
        // The lane's engine outlives the run, so the task need not own it.
        const Task task{.engine = std::shared_ptr<Engine>(std::shared_ptr<void>(), lane.engine), .device = lane.device};
        RunResult result = execute(task, {.kind = kind,
                                          .analysis = {.source = m_sweep.source,
                                                       .setup = m_sweep.points[index].setup,
                                                       .options = {.multiprocessors = m_card.multiprocessors},
                                                       .completion = Completion::None},
                                          .profile = m_options.profile,
                                          .reference = reference});
        const auto isInterruption = [](const Diagnostic& diagnostic) {
            return diagnostic.code == codes::kStopped || isLinkFailure(diagnostic);
        };
        for (const Diagnostic& diagnostic : result.report.diagnostics) {
            if (isInterruption(diagnostic))
                throw Error(result.report.fault, diagnostic);
        }
        for (const OutputCheck& check : result.checks) {
            if (check.failure && isInterruption(check.failure->diagnostic()))
                throw Error(check.failure->fault(), check.failure->diagnostic());
        }
        return result;
    }

    [[nodiscard]] std::string fingerprintOf(int index, const RunResult& run) const
    {
        return sweeping::fingerprint(m_sweep.source, m_sweep.points[index].setup, run.analysis->translation, m_card);
    }

    void adoptReference(const SweepLane& lane, const RunResult& run, int index, Problem& problem)
    {
        problem.reference = {.pinned = std::make_shared<const NamedArrays>(fetchOutputs(*lane.engine, *run.analysis)),
                             .label = describeValues(m_sweep, m_sweep.points[index])};
        problem.referenceFingerprint = fingerprintOf(index, run);
    }

    void runPoint(const SweepLane& lane, const MachineInfo& machine, int index)
    {
        Problem problem;
        {
            const std::lock_guard lock(m_mutex);
            problem = problemOf(index);
        }
        if (!problem.canJudge() && problem.earlier >= 0) {
            if (const RunResult again = launch(lane, problem.earlier, RunKind::Run, {}); again.hasOutputs())
                adoptReference(lane, again, problem.earlier, problem);
        }
        const RunResult run = launch(lane, index, RunKind::Profile, problem.reference);
        RunRecord record = recordOf(run, machine);
        record.correctnessDetail.clear();
        const auto wrong =
            std::ranges::find_if(run.checks, [](const OutputCheck& check) { return !check.comparison.matches(); });
        if (run.report.fault != Fault::None)
            record.summary.correctness = Correctness::Failed;
        else if (wrong != run.checks.end())
            record.correctnessDetail =
                fmt::format("{}'{}': {}", problem.hasExpectations ? "" : "against " + wrong->against + ", ",
                            wrong->name, data::describe(wrong->comparison));
        else if (!problem.canJudge() && run.hasOutputs())
            adoptReference(lane, run, index, problem);
        record.inputHashes[sweeping::kOwnFingerprint] = fingerprintOf(index, run);
        if (!problem.referenceFingerprint.empty())
            record.inputHashes[sweeping::kReferenceFingerprint] = problem.referenceFingerprint;
        finishPoint(index, std::move(record), &problem);
    }

    void handleLoss(int index, const Error& error)
    {
        std::unique_lock lock(m_mutex);
        const bool stopped = error.diagnostic().code == codes::kStopped;
        // Only a link that dies under this very point, again and again, is the point's fault.
        if (stopped || (isLinkFailure(error.diagnostic()) &&
                        (error.diagnostic().code != codes::kLinkLost || ++m_losses[index] < kMostLosses))) {
            m_waiting.push_front(index);
            problemOf(index).claimed = false;
            m_interrupted = m_interrupted || stopped;
            m_changed.notify_all();
            return;
        }
        lock.unlock();
        const RunReport report{.fault = error.fault(), .diagnostics = {error.diagnostic()}, .device = m_card};
        finishPoint(index, makeRecord(m_sweep.source, m_sweep.points[index].setup, translatePoint(index), report),
                    nullptr);
    }

    void finishPoint(int index, RunRecord record, const Problem* learnt)
    {
        SweepPoint& point = m_sweep.points[index];
        record.summary.name = describeValues(m_sweep, point);
        record.summary.sweep = m_sweep.name;
        record.summary.sweepValues = point.values;
        const Diagnostics& diagnostics = record.report.diagnostics;
        const auto error = std::find_if(diagnostics.begin(), diagnostics.end(), [](const Diagnostic& diagnostic) {
            return diagnostic.severity == Severity::Error;
        });
        if (record.summary.correctness == Correctness::Failed && error != diagnostics.end())
            record.correctnessDetail = error->message;
        point.record = std::move(record);

        const std::lock_guard reporting(m_reportMutex);
        std::unique_lock lock(m_mutex);
        Problem& problem = problemOf(index);
        if (learnt != nullptr && !problem.canJudge()) {
            problem.reference = learnt->reference;
            problem.referenceFingerprint = learnt->referenceFingerprint;
        }
        problem.claimed = false;
        if (--problem.unfinished == 0)
            problem.reference = {};
        const int finished = ++m_finished;
        m_changed.notify_all();
        lock.unlock();
        if (m_options.onPoint)
            m_options.onPoint(index, point, finished);
    }

    Sweep& m_sweep;
    const SweepOptions& m_options;
    const std::atomic<bool>& m_stopped;
    DeviceInfo m_card;
    std::mutex m_reportMutex; ///< Keeps the calls of onPoint apart and in order. Taken before m_mutex.

    std::mutex m_mutex; ///< Guards all below, and the sweep's notes.
    std::condition_variable m_changed;
    std::map<int, Problem> m_problems;
    std::list<int> m_waiting;
    std::list<int> m_toCompile;
    std::vector<int> m_losses; ///< By point.
    int m_finished = 0;
    int m_liveLanes = 0;
    int m_liveThreads = 0;
    bool m_interrupted = false; ///< Somebody stopped one of the engines.
    std::exception_ptr m_failure;
};
} // namespace

struct SweepRunner::State {
    std::atomic<bool> stopped = false;
};

SweepRunner::SweepRunner() : m_state(std::make_unique<State>()) {}

SweepRunner::~SweepRunner() = default;

bool SweepRunner::run(Sweep& sweep, std::span<const SweepLane> lanes, const SweepOptions& options)
{
    if (lanes.empty())
        throw Error(Fault::Usage, codes::kBadSweep, "the sweep has no device to run on");
    // The first lane may be waiting in a queue, so it too is asked on a thread that can be stopped.
    auto card = std::async(std::launch::async, [&] { return lanes[0].engine->device(lanes[0].device); });
    while (card.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
        if (m_state->stopped)
            lanes[0].engine->stop();
    }
    if (m_state->stopped)
        return false;
    const DeviceInfo device = card.get();
    sweeping::dropStaleRecords(sweep, device, [this] { return m_state->stopped.load(); });
    return !m_state->stopped && SweepRun(sweep, options, m_state->stopped).run(lanes, device);
}

void SweepRunner::stop()
{
    m_state->stopped = true;
}
} // namespace ks::api
