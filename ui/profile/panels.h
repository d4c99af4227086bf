#pragma once

class QWidget;

namespace ks::ui {
class Workbench;

/// Where the last run's time went, as figures and as a timeline.
[[nodiscard]] QWidget* makeTimingPanel(Workbench& bench);
/// The distribution of a profile's samples, and its place on the roofline.
[[nodiscard]] QWidget* makeProfilePanel(Workbench& bench);
/// The runtime's counters, each allocation, and the bytes copied.
[[nodiscard]] QWidget* makeMemoryPanel(Workbench& bench);
/// Every recorded run.
[[nodiscard]] QWidget* makeSessionPanel(Workbench& bench);
/// Before and after, the steps between them, and the tuned CUDA.
[[nodiscard]] QWidget* makeTunePanel(Workbench& bench);
[[nodiscard]] QWidget* makeSweepPanel(Workbench& bench);
} // namespace ks::ui
