// From the flags that describe a launch to a set-up and a worker. Everything here throws Error.
#pragma once
#include "app/cli/command_line.h"
#include "core/api/engine.h"

namespace ks::cli {
/// Splits the NAME=VALUE of `flag`.
[[nodiscard]] std::pair<std::string, std::string> splitAssignment(const std::string& text, const char* flag);

/// The file's saved set-up, if it has one, overridden by the flags. With --save-setup it is also saved.
[[nodiscard]] Setup makeSetup(const SourceFile& source, const LaunchFlags& flags);
/// Guesses the arguments that the set-up lacks, and says so in a note. Only their types matter to a compiler.
[[nodiscard]] Setup guessMissingArguments(const SourceFile& source, Setup setup, Diagnostics& notes);

/// One for each --via and --host, or one for a local worker.
[[nodiscard]] std::vector<api::EngineOptions> workerOptions(const CommandLine& line);
/// For a command that uses one worker and one device.
[[nodiscard]] api::EngineOptions onlyWorker(const CommandLine& line);
[[nodiscard]] std::string onlyDevice(const CommandLine& line);
} // namespace ks::cli
