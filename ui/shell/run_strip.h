#pragma once
class QWidget;

namespace ks::ui {
class Workbench;

/// One line on the last run: whether it is right and against what, how long it took, what limits it, and the next step.
[[nodiscard]] QWidget* makeRunStrip(Workbench& bench);
} // namespace ks::ui
