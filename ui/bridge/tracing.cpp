#include "ui/bridge/tracing.h"

#include "core/base/codes.h"

namespace ks::ui {
namespace {
CheckReport inspect(const Task& task, const Analysis& analysis, const CheckOptions& check)
{
    const RunOptions options{.device = "sim", .timeoutSeconds = analysis.setup.timeoutSeconds, .check = check};
    RunReport report = task.simulator->run(analysis.translation, options, task.progress);
    // The way to a fault is worth reading, so a trace counts even if the run failed.
    if (report.check.trace.empty() && !report.check.writer && !report.hasResults)
        api::throwFirstError(report.diagnostics, "the simulator could not follow the kernel");
    return std::move(report.check);
}
} // namespace

ThreadTrace traceThread(const Task& task, const Analysis& analysis, const ThreadId& thread)
{
    CheckReport report = inspect(task, analysis, {.traceThread = thread});
    return {thread, std::move(report.trace), report.traceTruncated};
}

ThreadTrace traceWriter(const Task& task, const Analysis& analysis, const ElementId& element, const std::string& label)
{
    const std::optional<ElementWriter> writer = inspect(task, analysis, {.findWriter = element}).writer;
    if (!writer)
        throw Error(Fault::Input, codes::kNeverWritten, "no thread writes " + label,
                    "if one should, check the grid's size and the kernel's bounds test");
    ThreadTrace trace = traceThread(task, analysis, writer->thread);
    trace.note = label + " was last written by this thread, on line " + std::to_string(writer->line) + '.';
    bool exact = false;
    for (int index = 0; index < std::ssize(trace.steps); ++index) {
        const TraceStep& step = trace.steps[index];
        if (step.line == writer->line && (!exact || step.changes.contains(label))) {
            trace.firstStep = index;
            exact = step.changes.contains(label);
        }
    }
    return trace;
}
} // namespace ks::ui
