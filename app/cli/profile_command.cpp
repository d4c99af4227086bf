#include "app/cli/commands.h"
#include "app/cli/launch.h"
#include "app/cli/tuning.h"
#include "core/base/codes.h"
#include "core/data/source_file.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fmt/format.h>

namespace ks::cli {
namespace {
/// "5" and "5%" both give 0.05.
double parseSlowdown(std::string_view text)
{
    const std::string_view number = text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0));
    double percent = -1;
    if (std::from_chars(number.data(), number.data() + number.size(), percent).ptr != number.data() + number.size() ||
        !(percent >= 0))
        throw Error(Fault::Usage, codes::kUsage,
                    fmt::format("--max-slowdown takes a percentage, such as 5, not '{}'", text));
    return percent / 100;
}

/// The pinned run, else the latest of that kernel that worked.
api::RunRecord defaultBaseline(const api::Session& session, const std::string& kernel)
{
    if (const std::optional<api::RunId> pinned = session.baseline())
        return session.load(*pinned);
    const std::vector<api::RunSummary> runs = session.list();
    const auto latest = std::find_if(runs.rbegin(), runs.rend(), [&](const api::RunSummary& run) {
        return run.correctness < api::Correctness::Wrong && (kernel.empty() || run.kernel == kernel);
    });
    if (latest == runs.rend())
        throw Error(Fault::Usage, codes::kNoSuchRun, "the session has no run to compare with",
                    "record one first, with --session and without --max-slowdown", session.path());
    return session.load(latest->id);
}

std::optional<api::RunRecord> loadBaseline(const ProfileFlags& flags, const std::optional<api::Session>& session,
                                           const Setup& setup)
{
    if (!flags.baseline && flags.maxSlowdown.empty())
        return std::nullopt;
    const std::string text = flags.baseline.value_or("");
    const std::size_t mark = text.rfind(std::string(store::kSessionExtension) + ":");
    if (mark != std::string::npos) {
        const std::size_t end = mark + store::kSessionExtension.size();
        const api::Session other(text.substr(0, end), api::Session::Mode::Existing);
        return other.load(requireRun(other, text.substr(end + 1)));
    }
    if (text.ends_with(store::kSessionExtension) || (!session && std::filesystem::is_regular_file(text)))
        return defaultBaseline(api::Session(text, api::Session::Mode::Existing), setup.kernel);
    if (!session)
        throw Error(Fault::Usage, codes::kUsage, "there is no session to take a baseline from",
                    "give --session FILE, or --baseline FILE.ksession");
    return text.empty() ? defaultBaseline(*session, setup.kernel) : session->load(requireRun(*session, text));
}

void applyGate(const api::TimingComparison& timing, double allowed, Outcome& outcome)
{
    if (timing.outcome == api::TimingComparison::Outcome::Incomparable)
        outcome.absorb(Fault::Usage,
                       {{.code = codes::kIncomparable, .message = "the baseline cannot be used: " + timing.text}});
    else if (api::isRegression(timing, allowed))
        outcome.absorb(Fault::Input, {{.code = codes::kRegression,
                                       .file = outcome.source.path,
                                       .message = fmt::format("against the baseline it is {}, and {:g} % is allowed",
                                                              timing.text, allowed * 100)}});
}
} // namespace

void profileKernel(const CommandLine& line, Outcome& outcome)
{
    const ProfileFlags& flags = line.profile;
    const double allowed = flags.maxSlowdown.empty() ? 0 : parseSlowdown(flags.maxSlowdown);
    ProfileOptions profile{.coldCache = flags.cold, .counters = !flags.noCounters};
    profile.budgetSeconds = flags.budget.value_or(profile.budgetSeconds);
    const auto engine = std::make_shared<api::Engine>(onlyWorker(line));
    engine->prepare(onlyDevice(line));
    outcome.source = data::loadSource(line.file).source;
    const api::RunRequest guessing = requestToRun(line, outcome);
    Setup setup = guessing.analysis.setup;
    std::optional<api::Session> session;
    if (!flags.session.empty())
        session.emplace(flags.session);
    const std::optional<api::RunRecord> baseline = loadBaseline(flags, session, setup);

    tuneIfAsked(line, engine, setup, outcome);
    outcome.profiled = true;
    api::Task task = taskOn(engine, onlyDevice(line));
    task.simulator = std::make_shared<api::Engine>();
    const api::RunResult run = launchAndCollect(line, task,
                                                {.kind = api::RunKind::Profile,
                                                 .analysis = {outcome.source, setup},
                                                 .profile = profile,
                                                 .guessed = guessing.guessed},
                                                outcome);
    // A mistake on the command line is no run to keep.
    if (!run.launched && run.analysis->translation.fault == Fault::None)
        return;
    api::RunRecord record = api::recordOf(run, run.report.hasResults && session ? engine->machine() : MachineInfo());
    record.summary.name = flags.name;
    record.summary.note = flags.note;
    if (session)
        outcome.recordedAs = session->add(record);
    if (!baseline || outcome.fault != Fault::None)
        return;
    outcome.baseline = api::compareRuns(*baseline, record);
    if (!flags.maxSlowdown.empty())
        applyGate(outcome.baseline->timing, allowed, outcome);
}
} // namespace ks::cli
