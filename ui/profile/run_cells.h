// How a recorded run appears in a table.
#pragma once
#include "core/api/session.h"
#include "ui/widgets/format.h"
#include "ui/widgets/table.h"

namespace ks::ui {
[[nodiscard]] inline Cell correctnessCell(api::Correctness correctness, const std::string& detail = {})
{
    switch (correctness) {
    case api::Correctness::Correct: return {.text = "correct", .tone = Tone::Good, .tip = qs(detail)};
    case api::Correctness::Wrong: return {.text = "wrong", .tone = Tone::Error, .tip = qs(detail)};
    case api::Correctness::Failed: return {.text = "failed", .tone = Tone::Error, .tip = qs(detail)};
    case api::Correctness::Unchecked: break;
    }
    return {.text = "unchecked", .tone = Tone::Muted, .tip = qs(detail)};
}

/// The simulator's wall time is marked as such.
[[nodiscard]] inline Cell medianCell(const api::RunSummary& run)
{
    if (run.correctness == api::Correctness::Failed)
        return {.value = 0};
    return {.text = formatTime(run.median) + (run.simulated ? " (CPU)" : ""),
            .value = run.median,
            .tone = run.simulated ? Tone::Muted : Tone::Plain};
}

[[nodiscard]] inline Cell noiseCell(const api::RunSummary& run)
{
    return {.text = run.samples > 1 ? formatPercent(run.noise) : QString(), .value = run.noise};
}

[[nodiscard]] inline Tone outcomeTone(const api::TimingComparison& comparison)
{
    using Outcome = api::TimingComparison::Outcome;
    return comparison.outcome == Outcome::Faster   ? Tone::Good
           : comparison.outcome == Outcome::Slower ? Tone::Warning
                                                   : Tone::Muted;
}

[[nodiscard]] inline QString runTitle(const api::RunSummary& run)
{
    return run.name.empty() ? "run " + QString::number(run.id) : qs(run.name);
}
} // namespace ks::ui
