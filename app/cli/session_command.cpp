#include "app/cli/commands.h"
#include "app/cli/launch.h"
#include "core/base/codes.h"

#include <filesystem>
#include <fmt/format.h>

namespace ks::cli {
api::RunId requireRun(const api::Session& session, const std::string& nameOrNumber)
{
    if (const std::optional<api::RunId> id = session.find(nameOrNumber))
        return *id;
    throw Error(Fault::Usage, codes::kNoSuchRun, fmt::format("the session has no run '{}'", nameOrNumber),
                "`ksmith session list` shows the names and numbers", session.path());
}

void useSession(const CommandLine& line, Outcome& outcome)
{
    api::Session session(line.file, api::Session::Mode::Existing);
    std::vector<api::RunId> runs;
    runs.reserve(line.runs.size());
    for (const std::string& run : line.runs)
        runs.push_back(requireRun(session, run));
    if (line.verb == Verb::SessionExport) {
        const auto format = api::parseSessionFormat(line.target).value_or(api::SessionFormat::Json);
        deliverText(line, api::exportSession(session, format, runs), outcome);
    } else if (line.verb == Verb::SessionCompare) {
        const api::RunRecord baseline = session.load(runs.at(0));
        const api::RunRecord candidate = session.load(runs.at(1));
        api::RunComparison comparison = api::compareRuns(baseline, candidate);
        if (line.interleave)
            comparison.timing = api::timeInterleaved(
                taskOn(std::make_shared<api::Engine>(onlyWorker(line)), onlyDevice(line)), baseline, candidate);
        outcome.baseline = std::move(comparison);
    } else if (line.verb == Verb::SessionOpen) {
        if (std::error_code missing; !std::filesystem::is_empty(line.output, missing) && !missing)
            throw Error(Fault::Usage, codes::kFileExists, fmt::format("'{}' is not an empty folder", line.output),
                        "name a new one, so that none of your files is replaced");
        const api::OpenedLaunch launch = api::openLaunch(session, line.key, line.output);
        outcome.absorb(Fault::None, launch.notes);
        outcome.files.push_back(launch.source.path);
    } else {
        if (line.verb == Verb::SessionPin)
            session.setBaseline(requireRun(session, line.key));
        outcome.runs = session.list();
        outcome.pinned = session.baseline();
        for (const api::RecordingId id : session.recordings())
            outcome.recordings.push_back(api::readRecording(session, id));
    }
}
} // namespace ks::cli
