#include "app/cli/commands.h"
#include "app/cli/launch.h"
#include "core/api/remote.h"
#include "core/base/codes.h"

#include <csignal>
#include <cstdio>

namespace ks::cli {
namespace {
void dispatch(const CommandLine& line, Outcome& outcome)
{
    switch (line.verb) {
    case Verb::Help: outcome.text = line.help; break;
    case Verb::Fix: fixKernel(line, outcome); break;
    case Verb::Run: useKernel(runKernel, line, outcome); break;
    case Verb::Compile: useKernel(compileKernel, line, outcome); break;
    case Verb::Profile: useKernel(line.profile.sweeps.empty() ? profileKernel : sweepKernel, line, outcome); break;
    case Verb::Record: recordProgram(line, outcome); break;
    case Verb::Export: useKernel(exportKernel, line, outcome); break;
    case Verb::CacheStats:
    case Verb::CacheList:
    case Verb::CacheShow:
    case Verb::CacheClear: useCache(line, outcome); break;
    case Verb::SessionList:
    case Verb::SessionExport:
    case Verb::SessionCompare:
    case Verb::SessionOpen:
    case Verb::SessionPin: useSession(line, outcome); break;
    case Verb::Devices:
        outcome.absorb(Fault::None, outcome.machine.emplace(api::Engine(onlyWorker(line)).machine()).problems);
        break;
    case Verb::InstallWorker: outcome.files.push_back(line.key + ":" + api::installWorker(line.key)); break;
    }
}

Outcome perform(int argc, char** argv)
{
    Outcome outcome;
    try {
        dispatch(parseCommandLine(argc, argv), outcome);
    } catch (const Error& error) {
        outcome.absorb(error.fault(), {error.diagnostic()});
    } catch (const std::bad_alloc&) {
        outcome.absorb(Fault::Environment,
                       {{.code = codes::kOutOfMemory, .message = "out of host memory", .help = "use smaller arrays"}});
    } catch (const std::exception& error) {
        outcome.absorb(Fault::Environment, {{.code = codes::kInternal,
                                             .message = error.what(),
                                             .help = "this is a bug in Kernelsmith; please report it"}});
    }
    return outcome;
}
} // namespace
} // namespace ks::cli

int main(int argc, char** argv)
{
    std::signal(SIGXFSZ, SIG_IGN); // A quota becomes an error of the write that passes it.
    const ks::cli::Outcome outcome = ks::cli::perform(argc, argv);
    // A reader that stops early, such as `head`, must not end the program before its warnings are printed.
    sigset_t brokenPipe;
    sigemptyset(&brokenPipe);
    sigaddset(&brokenPipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &brokenPipe, nullptr);
    (ks::cli::wantsJson(argc, argv) ? ks::cli::printJson : ks::cli::printText)(outcome);
    pthread_sigmask(SIG_UNBLOCK, &brokenPipe, nullptr);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        std::perror("ksmith: cannot write the output");
        return static_cast<int>(ks::Fault::Environment);
    }
    return static_cast<int>(outcome.fault);
}
