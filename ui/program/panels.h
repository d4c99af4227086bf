#pragma once
class QWidget;

namespace ks::ui {
class Workbench;

/// A recorded program: its kernels by time, its timeline, and what it could do without.
[[nodiscard]] QWidget* makeProgramPanel(Workbench& bench);
/// What the program printed, as it comes.
[[nodiscard]] QWidget* makeProgramLog(Workbench& bench);
} // namespace ks::ui
