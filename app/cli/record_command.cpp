// `ksmith record`, and the commands that take a kernel from a recording.
#include "app/cli/commands.h"
#include "app/cli/launch.h"
#include "app/cli/tuning.h"
#include "core/base/codes.h"

#include <csignal>
#include <thread>

namespace ks::cli {
namespace {
/// Turns the signals that would end ksmith into a stop, so that the recording is finished properly. The workers
/// inherit the blocked signals, and so outlive a Ctrl-C that the program catches.
class StopOnSignals {
public:
    explicit StopOnSignals(api::Recorder& recorder)
    {
        sigemptyset(&m_signals);
        for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
            // One that is ignored, as under nohup, stays so.
            if (struct sigaction action = {};
                ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
                sigaddset(&m_signals, signal);
        }
        ::pthread_sigmask(SIG_BLOCK, &m_signals, &m_before);
        m_thread = std::jthread([this, &recorder](const std::stop_token& done) {
            constexpr timespec kPatience{0, 20'000'000};
            for (siginfo_t info{}; !done.stop_requested();) {
                // The terminal sends Ctrl-C to the program as well, which decides for itself whether to end.
                const int signal = ::sigtimedwait(&m_signals, &info, &kPatience);
                if (signal > 0 && (signal != SIGINT || info.si_code != SI_KERNEL || !recorder.hasStarted()))
                    recorder.stop();
            }
        });
    }
    ~StopOnSignals() { ::pthread_sigmask(SIG_SETMASK, &m_before, nullptr); }
    StopOnSignals(const StopOnSignals&) = delete;
    StopOnSignals& operator=(const StopOnSignals&) = delete;

private:
    sigset_t m_signals{};
    sigset_t m_before{};
    std::jthread m_thread;
};

/// The session and the kernel of "FILE.ksession:KERNEL"; nothing for any other file.
std::optional<std::pair<std::string, std::string>> splitSessionPath(const CommandLine& line)
{
    if (line.file.ends_with(store::kSessionExtension))
        return std::pair(line.file, line.launch.kernel);
    const std::size_t mark = line.file.rfind(std::string(store::kSessionExtension) + ":");
    if (mark == std::string::npos)
        return std::nullopt;
    const std::size_t end = mark + store::kSessionExtension.size();
    return std::pair(line.file.substr(0, end), line.file.substr(end + 1));
}
} // namespace

void recordProgram(const CommandLine& line, Outcome& outcome)
{
    api::RecordOptions options{.command = line.record.command,
                               .serve = line.record.serve || !line.launch.tune.empty(),
                               .check = line.check,
                               .device = line.devices.empty() ? "" : onlyDevice(line),
                               .via = onlyWorker(line).via,
                               .timeoutSeconds = line.launch.timeout.value_or(0),
                               .keptBytes = line.record.keptMebibytes << 20,
                               .shareInput = true};
    if (!line.launch.tune.empty())
        options.chooseSchedule = servedTuner(line);
    if (line.json)
        options.output = [](std::string_view) {}; // The recording collects it.
    std::optional<api::Session> session;
    if (!line.profile.session.empty())
        session.emplace(line.profile.session);
    api::Recorder recorder(std::move(options));
    const StopOnSignals signals(recorder);
    const api::Recording& recording = outcome.recorded.emplace(recorder.run(session ? &*session : nullptr));

    for (const api::RecordedSpecialisation& kernel : recording.specialisations) {
        if (!kernel.served && !kernel.problem.empty())
            outcome.absorb(Fault::None,
                           {{.severity = Severity::Warning,
                             .code = codes::kNotTranslatable,
                             .file = kernel.file,
                             .span = {kernel.line},
                             .message = "'" + kernel.name + "' ran, but cannot be replayed: " + kernel.problem}});
        else if (session && kernel.problem.empty() && kernel.call && !kernel.arraysKept)
            outcome.absorb(Fault::None, {{.severity = Severity::Note,
                                          .code = codes::kNotRecorded,
                                          .file = kernel.file,
                                          .span = {kernel.line},
                                          .message = "only the shapes of the arrays of '" + kernel.name +
                                                     "' were kept, as they are past the size cap of " +
                                                     std::to_string(line.record.keptMebibytes) + " MiB",
                                          .help = "raise it with --keep"}});
        if (line.check)
            outcome.absorb(Fault::None, kernel.advice);
    }
    for (const api::NeedlessCopy& copy : recording.needlessCopies) {
        constexpr std::int64_t kWorthMentioning = 1024;
        if (copy.cost.bytes >= kWorthMentioning)
            outcome.absorb(Fault::None, {copy.advice});
    }
    outcome.absorb(recording.program.fault, recording.program.diagnostics);
    if (session && recording.program.fault != Fault::Environment)
        outcome.files.push_back(line.profile.session);
}

void useKernel(KernelCommand command, const CommandLine& line, Outcome& outcome)
{
    const auto recorded = splitSessionPath(line);
    if (!recorded)
        return command(line, outcome);
    if (!line.launch.saveSetup.empty())
        throw Error(Fault::Usage, codes::kUsage, "a recorded kernel has no file to keep a set-up beside",
                    "write one first, with `ksmith session open FILE KERNEL -o DIR`");
    const api::OpenedLaunch launch =
        api::openLaunch(api::Session(recorded->first, api::Session::Mode::Existing), recorded->second);
    CommandLine opened = line;
    opened.file = launch.source.path;
    opened.launch.kernel.clear();
    opened.launch.recorded = true;
    if (line.verb != Verb::Compile)
        outcome.absorb(Fault::None, launch.notes);
    try {
        command(opened, outcome);
    } catch (const Error& error) {
        outcome.absorb(error.fault(), {error.diagnostic()});
    }
    for (Diagnostic& diagnostic : outcome.diagnostics) {
        if (diagnostic.code == codes::kMismatch && line.launch.expectations.empty()) {
            diagnostic.file = line.file;
            diagnostic.notes.push_back({.message = "what is expected is the result that was recorded"});
        }
        diagnostic = api::placeInProgram(std::move(diagnostic), launch.specialisation, launch.source.path);
    }
}
} // namespace ks::cli
