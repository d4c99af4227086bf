#pragma once

class QWidget;

namespace ks::ui {
class Workbench;

/// Any array of the last run, before or after it, as a table and a plot.
[[nodiscard]] QWidget* makeResultsPanel(Workbench& bench);
/// The outputs against a file, another kernel or a pinned run.
[[nodiscard]] QWidget* makeComparePanel(Workbench& bench);
} // namespace ks::ui
