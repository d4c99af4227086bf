// From the flags that describe a launch to a set-up and a worker. Everything here throws Error.
#pragma once
#include "app/cli/command_line.h"
#include "app/cli/outcome.h"
#include "core/api/execute.h"

namespace ks::cli {
/// Splits the NAME=VALUE of `flag`.
[[nodiscard]] std::pair<std::string, std::string> splitAssignment(const std::string& text, const char* flag);

/// The file's saved set-up, if it has one, overridden by the flags. With --save-setup it is also saved.
[[nodiscard]] Setup makeSetup(const SourceFile& source, const LaunchFlags& flags);
/// Translates, after guessing the arguments of a set-up that has none. It says what it guessed in a note.
[[nodiscard]] api::SharedAnalysis analyseGuessing(const SourceFile& source, Setup setup, Diagnostics& notes,
                                                  bool willRun = false);
/// For `outcome.source`, with guessed arguments if the flags and the saved set-up give none.
[[nodiscard]] api::RunRequest requestToRun(const CommandLine& line, Outcome& outcome);
[[nodiscard]] api::Task taskOn(std::shared_ptr<api::Engine> engine, const std::string& device);

/// One for each --via and --host, or one for a local worker.
[[nodiscard]] std::vector<api::EngineOptions> workerOptions(const CommandLine& line);
/// For a command that uses one worker and one device.
[[nodiscard]] api::EngineOptions onlyWorker(const CommandLine& line);
[[nodiscard]] std::string onlyDevice(const CommandLine& line);
} // namespace ks::cli
