#include "app/cli/tuning.h"

#include "app/cli/launch.h"
#include "app/cli/progress_line.h"
#include "core/store/setups.h"

namespace ks::cli {
void tuneIfAsked(const CommandLine& line, const std::shared_ptr<api::Engine>& engine, Setup& setup, Outcome& outcome)
{
    const std::optional<TuneLevel> level = parseTuneLevel(line.launch.tune);
    if (!level)
        return;
    api::Task task = taskOn(engine, onlyDevice(line));
    api::TuneRequest request{{.source = outcome.source, .setup = setup, .completion = api::Completion::None}, *level};
    request.analysis.options.multiprocessors = engine->device(task.device).multiprocessors;
    // The command itself reports what is wrong with the kernel, in full.
    if (api::analyse(request.analysis)->translation.fault != Fault::None)
        return;
    ProgressLine progress;
    task.progress = [&progress](const std::string& activity, double fraction) { progress.show(activity, fraction); };
    setup.schedule = outcome.tuned.emplace(api::tune(task, request)).schedule;
    if (!line.launch.saveSetup.empty())
        store::saveSetupChanges(outcome.source.path, {}, {{setup}, setup.name});
}

std::function<std::string(const SourceFile&, const Setup&)> servedTuner(const CommandLine& line)
{
    return [&line](const SourceFile& source, Setup setup) {
        Outcome outcome{.source = source};
        try {
            // A worker of its own gives back the memory that the candidates took.
            tuneIfAsked(line, std::make_shared<api::Engine>(onlyWorker(line)), setup, outcome);
            if (outcome.tuned)
                fmt::print(stderr, "ksmith: {}: {} The schedule is '{}'.\n", setup.kernel, outcome.tuned->summary,
                           setup.schedule);
        } catch (const Error& error) {
            fmt::print(stderr, "ksmith: {} runs as written: {}\n", setup.kernel, error.diagnostic().message);
        }
        return setup.schedule;
    };
}
} // namespace ks::cli
