#pragma once
#include "app/cli/command_line.h"
#include "app/cli/outcome.h"

namespace ks::cli {
/// With --tune, gives the set-up the schedule that Tune finds, and saves it again if it was saved. Throws Error.
void tuneIfAsked(const CommandLine& line, const std::shared_ptr<api::Engine>& engine, Setup& setup, Outcome& outcome);
/// For RecordOptions::chooseSchedule. It says on the error output what it found.
[[nodiscard]] std::function<std::string(const SourceFile&, const Setup&)> servedTuner(const CommandLine& line);
} // namespace ks::cli
