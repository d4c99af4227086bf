// The commands. Each fills in the outcome as it goes, so that what it learned survives an Error that it throws.
#pragma once
#include "app/cli/command_line.h"
#include "app/cli/outcome.h"
#include "core/api/execute.h"

namespace ks::cli {
void runKernel(const CommandLine& line, Outcome& outcome);
void compileKernel(const CommandLine& line, Outcome& outcome);
void profileKernel(const CommandLine& line, Outcome& outcome);
void sweepKernel(const CommandLine& line, Outcome& outcome);
void exportKernel(const CommandLine& line, Outcome& outcome);
void fixKernel(const CommandLine& line, Outcome& outcome);
using KernelCommand = void (*)(const CommandLine& line, Outcome& outcome);
/// Performs one of the above. A kernel named as FILE.ksession:KERNEL is first taken from its recording.
void useKernel(KernelCommand command, const CommandLine& line, Outcome& outcome);
void recordProgram(const CommandLine& line, Outcome& outcome);
void useCache(const CommandLine& line, Outcome& outcome);
void useSession(const CommandLine& line, Outcome& outcome);

/// Executes the request as the flags refine it, saves arrays and puts the result into the outcome.
api::RunResult launchAndCollect(const CommandLine& line, api::Task task, api::RunRequest request, Outcome& outcome);
/// By name or number. Throws Error if the session has no such run.
[[nodiscard]] api::RunId requireRun(const api::Session& session, const std::string& nameOrNumber);
/// To the file of -o if there is one, else into the outcome.
void deliverText(const CommandLine& line, std::string text, Outcome& outcome);
} // namespace ks::cli
