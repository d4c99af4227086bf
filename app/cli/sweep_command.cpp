#include "app/cli/commands.h"
#include "app/cli/launch.h"
#include "core/base/codes.h"
#include "core/data/source_file.h"

#include <algorithm>
#include <fmt/format.h>
#include <list>
#include <unistd.h>

namespace ks::cli {
namespace {
/// Takes over the records of points that ran before from the same source and set-up. The runner drops those whose
/// other files have changed.
void resumeFrom(const api::Session& session, api::Sweep& sweep)
{
    for (const api::RunSummary& run : session.list()) {
        for (api::SweepPoint& point : sweep.points) {
            if (run.sweepValues != point.values)
                continue;
            api::RunRecord record = session.load(run.id);
            if (record.source.text == sweep.source.text && record.setup == point.setup)
                point.record = std::move(record);
        }
    }
}

/// A bad point is marked, and is no failure of the sweep unless all are bad.
void judgeSweep(const api::Sweep& sweep, Outcome& outcome)
{
    for (const std::string& note : sweep.notes)
        outcome.absorb(Fault::None, {{.severity = Severity::Note, .code = codes::kSweep, .message = note}});
    if (std::any_of(sweep.points.begin(), sweep.points.end(), [](const api::SweepPoint& point) { return point.ok(); }))
        return;
    for (const api::SweepPoint& point : sweep.points) {
        if (point.record)
            outcome.absorb(point.record->report.fault, point.record->report.diagnostics);
    }
    outcome.absorb(Fault::Input,
                   {{.code = codes::kSweep, .file = sweep.source.path, .message = "no point of the sweep worked"}});
}
} // namespace

void sweepKernel(const CommandLine& line, Outcome& outcome)
{
    const ProfileFlags& flags = line.profile;
    if (!line.saves.empty())
        throw Error(Fault::Usage, codes::kUsage, "a sweep has no one result to save", "leave out --save");
    outcome.source = data::loadSource(line.file).source;
    std::vector<api::SweepAxis> axes;
    axes.reserve(flags.sweeps.size());
    for (const std::string& text : flags.sweeps)
        axes.push_back(api::parseSweepAxis(text));
    api::Sweep sweep = api::planSweep(outcome.source, makeSetup(outcome.source, line.launch), std::move(axes));
    if (!flags.name.empty())
        sweep.name = flags.name;
    std::optional<api::Session> session;
    if (!flags.session.empty())
        session.emplace(flags.session);
    if (session && flags.resume)
        resumeFrom(*session, sweep);

    std::list<api::Engine> engines;
    std::vector<api::SweepLane> lanes;
    for (const api::EngineOptions& worker : workerOptions(line)) {
        for (const std::string& device : line.devices.empty() ? std::vector<std::string>{"auto"} : line.devices) {
            lanes.push_back({&engines.emplace_back(worker), device});
            engines.back().prepare(device);
        }
    }
    api::SweepOptions options;
    options.profile.budgetSeconds = flags.budget.value_or(options.profile.budgetSeconds);
    options.profile.coldCache = flags.cold;
    options.onPoint = [&](int, const api::SweepPoint& point, int finished) {
        try {
            if (session && point.record)
                session->add(*point.record);
        } catch (const Error& error) {
            outcome.absorb(error.fault(), {error.diagnostic()});
        }
        if (::isatty(STDERR_FILENO) != 0)
            fmt::print(stderr, "{} of {}\r", finished, sweep.points.size());
    };
    if (!api::SweepRunner().run(sweep, lanes, options))
        outcome.absorb(Fault::Environment, {{.code = codes::kSweep,
                                             .message = "some points of the sweep did not run",
                                             .help = "with --session, --resume runs the rest"}});
    judgeSweep(outcome.sweep.emplace(std::move(sweep)), outcome);
}
} // namespace ks::cli
