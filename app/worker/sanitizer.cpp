#include "app/worker/sanitizer.h"

#include "core/base/codes.h"
#include "core/cuda/compile/text.h"
#include "core/cuda/sanitizer_log.h"
#include "core/cuda/toolkit.h"
#include "core/device/scratch_folder.h"
#include "core/worker/client.h"

#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>
#include <future>

namespace ks::app {
namespace {
Diagnostics uncheckedWarning(const std::string& reason, std::string help = {})
{
    return {{.severity = Severity::Warning,
             .code = codes::kNotChecked,
             .message = "the kernel was not checked: " + reason,
             .help = std::move(help)}};
}

Diagnostics runSanitizerTool(const std::string& sanitizer, const char* tool, const device::Job& job,
                             const LaunchPlan& plan, const RunOptions& options)
{
    const device::ScratchFolder folder;
    const std::string logPath = folder.path() + "/log";
    // The padding keeps an access just past one array from landing in the next.
    const std::string command = fmt::format(
        "exec {} --tool {} {} --report-api-errors no --show-backtrace device --log-file {} {} --one-job",
        device::shellQuote(sanitizer), tool, std::string_view(tool) == "memcheck" ? "--padding 4096" : "",
        device::shellQuote(logPath), device::shellQuote(std::filesystem::read_symlink("/proc/self/exe").string()));
    worker::Client client({.via = command, .sameMachine = true});
    job.supervisor.progress(fmt::format("checking with compute-sanitizer ({})", tool));
    std::future<RunReport> run = std::async(std::launch::async, [&] { return client.run(plan, options); });
    while (run.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
        if (job.supervisor.stopFlag())
            client.stop();
    }
    job.supervisor.throwIfStopped();
    Diagnostics outcome;
    try {
        outcome = run.get().diagnostics;
    } catch (const Error& error) {
        outcome = {error.diagnostic()};
    }
    client.finish(10000);

    const device::FileDescriptor file(::open(logPath.c_str(), O_RDONLY | O_CLOEXEC));
    const std::string log = device::readWholeDescriptor(file.get());
    if (Diagnostics findings = cuda::readSanitizerLog(log, plan); !findings.empty())
        return findings;
    if (const std::string_view refusal = cuda::between(log, "========= Error: ", "\n"); !refusal.empty())
        return uncheckedWarning(fmt::format("compute-sanitizer says: {}", refusal));
    for (const Diagnostic& diagnostic : outcome) {
        if (diagnostic.severity == Severity::Error)
            return uncheckedWarning("under compute-sanitizer, " + diagnostic.message, diagnostic.help);
    }
    return {};
}
} // namespace

Diagnostics checkUnderSanitizer(const device::Job& job, const std::string& deviceId)
{
    const std::string sanitizer = cuda::findTool("compute-sanitizer");
    if (sanitizer.empty())
        return uncheckedWarning("checking CUDA C++ needs compute-sanitizer", "install NVIDIA's cuda-sanitizer package");
    (void)job.binaries();
    LaunchPlan plan = job.plan;
    job.arrays.begin(plan.buffers);
    for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
        if (plan.buffers[index].contents == Contents::File && device::isCopiedIn(plan.buffers[index]))
            plan.buffers[index].data = job.arrays.before(index);
    }
    const RunOptions options{.device = deviceId, .timeoutSeconds = job.options.timeoutSeconds};
    for (const char* tool : {"memcheck", "synccheck", "racecheck"}) {
        if (Diagnostics findings = runSanitizerTool(sanitizer, tool, job, plan, options); !findings.empty())
            return findings;
    }
    return {};
}
} // namespace ks::app
