// What the fixtures in tests/data/formats hold. Every member differs from its default, so that a lost one shows.
#pragma once
#include "core/store/run_record.h"
#include "core/store/setups.h"

namespace ks::test {
[[nodiscard]] store::SetupFile sampleSetups();
/// A profile of a transpose on a GPU, with invented figures.
[[nodiscard]] store::RunRecord sampleRun(const std::string& name = "naive", double median = 0.5);
} // namespace ks::test
