#pragma once

class QWidget;

namespace ks::ui {
class Workbench;

/// Where the last run's time went, as figures and as a timeline.
[[nodiscard]] QWidget* makeTimingPanel(Workbench& bench);
/// What limits the kernel, in words and in pictures.
[[nodiscard]] QWidget* makeProfilePanel(Workbench& bench);
/// The runtime's counters, each allocation, and the bytes copied.
[[nodiscard]] QWidget* makeMemoryPanel(Workbench& bench);
/// Every recorded run.
[[nodiscard]] QWidget* makeSessionPanel(Workbench& bench);
/// Before and after, the steps between them, and the tuned CUDA.
[[nodiscard]] QWidget* makeTunePanel(Workbench& bench);
[[nodiscard]] QWidget* makeSweepPanel(Workbench& bench);
} // namespace ks::ui
